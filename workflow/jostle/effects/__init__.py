"""A class per effect."""
