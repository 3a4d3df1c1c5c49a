"""The rule sensitivity_report."""

from pathlib import Path

from jostle.files import read_json
from jostle.stages.sensitivity import write_sensitivity
from jostle.store.layout import Results


def main(run: Path) -> None:
    plan = read_json(run / "plan.json")
    options, sets = plan["config"]["sensitivity"], plan["sets"]
    unnamed = [keys["id"] for keys in sets if "suite" not in keys]
    write_sensitivity(
        run / "episode_results.jsonl",
        run / "sensitivity",
        Results(run.parents[1]).cache / "sensitivity",
        estimator=options["estimator"],
        sets=unnamed if options["sets"] is None else options["sets"],
    )
