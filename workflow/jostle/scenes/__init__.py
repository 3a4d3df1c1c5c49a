"""What a scene offers, and a folder per backend."""
