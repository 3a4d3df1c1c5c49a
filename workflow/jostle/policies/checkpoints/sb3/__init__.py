"""Agents that Stable-Baselines3 or sb3-contrib saved."""
