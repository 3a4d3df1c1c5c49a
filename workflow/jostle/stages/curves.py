"""The rule curves."""

from pathlib import Path

from jostle.analysis.curves import study_curves
from jostle.analysis.results import read_results
from jostle.files import write_json
from jostle.plan.plan import Plan


def main(run: Path) -> None:
    named = Plan.read(run / "plan.json").config.compare.named
    write_json(run / "curves.json", study_curves(read_results(run), named).to_json())
