"""The `robotwin` backend: it drives a RoboTwin checkout through the SAPIEN hooks."""
