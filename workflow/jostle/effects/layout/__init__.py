"""The layout of the table: O1 and O2 of the robustness suite."""
