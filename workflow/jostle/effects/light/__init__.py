"""Lighting: L1 to L4 of the robustness suite."""
