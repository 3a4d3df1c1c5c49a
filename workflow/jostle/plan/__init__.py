"""Expand a study, identify and validate its episodes, and pack them into shards."""
