"""The supervisor: drives a worker for a shard, a probe or a replay."""
