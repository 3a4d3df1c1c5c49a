"""The rule compare: compare.json, a suite's table, and a training run's results."""

from pathlib import Path

from jostle.analysis.compare import compare
from jostle.analysis.results import read_results
from jostle.analysis.robustness import robustness
from jostle.analysis.training import training
from jostle.files import write_json
from jostle.plan.plan import Plan


def main(run: Path) -> None:
    plan, table = Plan.read(run / "plan.json"), read_results(run)
    options = plan.config.compare.model_dump()
    comparison = compare(table, baseline=plan.config.baseline, **options).to_json()
    if suites := {keys.id: keys.severity for keys in plan.sets if keys.suite}:
        write_json(run / "robustness.json", robustness(table, list(suites), suites))
    if runs := plan.config.runs:
        write_json(run / "training.json", training(table, runs, comparison, options))
    write_json(run / "compare.json", comparison)
