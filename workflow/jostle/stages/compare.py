"""The rule compare: compare.json, and a suite's table."""

from pathlib import Path

from jostle.analysis.compare import compare
from jostle.analysis.results import read_results
from jostle.analysis.robustness import robustness
from jostle.files import read_json, write_json


def main(run: Path) -> None:
    plan, table = read_json(run / "plan.json"), read_results(run)
    comparison = compare(table, baseline=plan["config"]["baseline"], **plan["config"]["compare"])
    if suites := [keys["id"] for keys in plan["sets"] if "suite" in keys]:
        write_json(run / "robustness.json", robustness(table, suites))
    write_json(run / "compare.json", comparison.to_json())
