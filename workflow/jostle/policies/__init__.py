"""Policies: users' Python classes, the clients of policy servers, and the reference policies."""
