"""robosuite's tasks and robots."""
