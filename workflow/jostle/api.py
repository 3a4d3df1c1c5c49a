"""Jostle's analyses on Arrow tables. docs/comparing.md describes them; nothing else is public."""

from jostle.analysis.compare import Comparison, compare
from jostle.analysis.curves import Curves, curves
from jostle.analysis.results import read_results
from jostle.errors import JostleError

__all__ = ["Comparison", "Curves", "JostleError", "compare", "curves", "read_results"]
