"""What the workflow's rules run, and the invocation that they belong to."""
