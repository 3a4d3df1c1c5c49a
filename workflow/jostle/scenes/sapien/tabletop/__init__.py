"""A two-arm robot at a table, and its tasks: the `sapien` backend."""
