"""The wording of the instruction: R1 to R3 of the robustness suite."""
