"""Viewpoints: C1 to C3 of the robustness suite."""
