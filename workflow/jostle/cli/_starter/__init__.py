"""The study that `jostle init` writes for a user's own environment and policies."""
