"""Figures as plain shapes: the page sets them in its own fonts and theme, and files get a copy."""
