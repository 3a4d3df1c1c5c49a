"""Playing an episode: the rollout, its schedule and receipts, the probe and the worker."""
