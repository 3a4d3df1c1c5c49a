"""Counts in, intervals and p-values out. Nothing here knows a table."""
