"""ManiSkill 3, simulated on the CPU."""
