"""Sensor noise: N1 to N5 of the robustness suite."""
