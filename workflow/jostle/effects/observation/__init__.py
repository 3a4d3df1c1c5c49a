"""Effects on what the policy is shown."""
