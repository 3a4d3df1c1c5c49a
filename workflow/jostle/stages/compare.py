"""The rule compare: compare.json, and a suite's table."""

from pathlib import Path

from jostle.analysis.compare import compare
from jostle.analysis.results import read_results
from jostle.analysis.robustness import robustness
from jostle.files import write_json
from jostle.plan.plan import Plan


def main(run: Path) -> None:
    plan, table = Plan.read(run / "plan.json"), read_results(run)
    comparison = compare(table, baseline=plan.config.baseline, **plan.config.compare.model_dump())
    if suites := {keys.id: keys.severity for keys in plan.sets if keys.suite}:
        write_json(run / "robustness.json", robustness(table, list(suites), suites))
    write_json(run / "compare.json", comparison.to_json())
