"""Journals and Parquet: every episode that was ever simulated."""
