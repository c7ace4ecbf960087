"""Where Tsunagi runs: its data folder, and the variables that it is started with."""
