"""Effects on the robot's starting posture."""
