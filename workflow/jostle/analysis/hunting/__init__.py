"""The method of a hunt: outcomes in and choices out. It knows no simulator and no plan."""
