"""Files and tables as users bring them, turned into one standard table of episodes."""
