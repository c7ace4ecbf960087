"""Storage: the tables and their migrations, the label store, import and export, and jobs."""
