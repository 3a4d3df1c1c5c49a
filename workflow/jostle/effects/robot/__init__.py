"""The posture in which the robot starts."""
