"""What lies between a scene and any kind of policy: `inputs`, `preset`, `history` and `outputs`."""
