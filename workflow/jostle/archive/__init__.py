"""Keeping results: packing them, checking them, and freeing what no run uses."""
