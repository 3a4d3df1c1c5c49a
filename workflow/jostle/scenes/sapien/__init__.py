"""SAPIEN's hooks, written once for the tabletop scene and for RoboTwin."""
