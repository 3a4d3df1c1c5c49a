"""The rule curves."""

from pathlib import Path

from jostle.analysis.curves import study_curves
from jostle.analysis.results import read_results
from jostle.files import write_json


def main(run: Path) -> None:
    write_json(run / "curves.json", study_curves(read_results(run)).to_json())
