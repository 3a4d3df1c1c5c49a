"""Effects on what the robot is told to do."""
