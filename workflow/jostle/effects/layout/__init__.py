"""What stands where: O1 and O2 of the robustness suite."""
