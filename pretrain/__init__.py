"""Everything that trains: the loop, Retrain and its gate, the shipped models, background jobs."""
