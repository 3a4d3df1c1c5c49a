"""Effects on the policy's observations."""
