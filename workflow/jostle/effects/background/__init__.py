"""The look of the surroundings: B1 and B2 of the robustness suite."""
