"""Load a Python policy or talk to a server; the reference policies."""
