"""Tests and intervals, computed from counts. Nothing here reads a table."""
