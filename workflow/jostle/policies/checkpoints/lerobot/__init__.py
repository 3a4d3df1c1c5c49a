"""Policies that LeRobot saved."""
