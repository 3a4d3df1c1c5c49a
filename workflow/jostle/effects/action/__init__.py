"""Effects on the policy's actions."""
