"""Jostle finds where a robot policy breaks."""

from pathlib import Path

__version__ = "0.1.0"

BUNDLED = Path(__file__).parent / "bundled"
RULES = str(BUNDLED / "rules" / "jostle.smk")
"""The file that a study's Snakefile includes."""
