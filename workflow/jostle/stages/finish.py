"""The rule finish, which always runs: it links `latest`, and prints what was found."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jostle.errors import JostleError, counted
from jostle.files import read_json
from jostle.report.caveats import solved_at_once
from jostle.report.diagnosis_terminal import print_diagnosis
from jostle.report.hunt_terminal import print_hunts
from jostle.report.robustness_terminal import print_robustness
from jostle.report.terminal import print_comparison, print_curves
from jostle.stages.work import Work
from jostle.store.runs import COMPLETE, DIAGNOSIS, FOUND, HUNT, link_latest, record_hashes

MOST_LISTED = 5


def main(output: Path, run: Path) -> None:
    work = Work(output.parent)
    record_hashes(run)
    link_latest(work.results, run)
    print()
    if (run / HUNT).exists():
        print_hunts(hunts := read_json(run / HUNT))
        if any(each["confirmed"] for hunt in hunts["hunts"] for each in hunt["weaknesses"]):
            print(f"To test or train on these weaknesses: {work.results.latest / FOUND}\n")
    if (run / DIAGNOSIS).exists():
        print_diagnosis(read_json(run / DIAGNOSIS))
    if (run / "compare.json").exists():
        _print_analyses(run)
    audit = read_json(run / "audit.json")
    for warning in [*audit["notes"], *solved_at_once(audit)]:
        print(f"warning: {warning}")
    if (run / "report.html").exists():
        print(f"Report: {work.results.latest / 'report.html'}", flush=True)
    if faults := list(_faults(audit, work)):
        raise JostleError("\n".join(faults))
    (run / COMPLETE).touch()
    output.touch()


def _print_analyses(run: Path) -> None:
    if (curves := read_json(run / "curves.json"))["curves"]:
        print_curves(curves)
        print()
    if (run / "robustness.json").exists():
        print_robustness(read_json(run / "robustness.json"))
    print_comparison(read_json(run / "compare.json"))
    if (run / "training.json").exists():
        print(*(each["summary"] for each in read_json(run / "training.json")["runs"]), sep="\n")


def _faults(audit: dict[str, Any], work: Work) -> Iterator[str]:
    if errors := audit["statuses"].get("error"):
        if unjudged := audit["unjudged"]:
            yield (
                f"{counted(unjudged, 'episode')} had no value for the measure in `success`. "
                "They stay in the store: correct the measure, and run again."
            )
        if errors > unjudged:
            yield (
                f"{counted(errors - unjudged, 'episode')} ended in an error. The next run tries "
                f"only those again. Tracebacks are in {work.log('simulate').parent}/."
            )
        for entry in audit["errors"][:MOST_LISTED]:
            yield f"- {entry['policy']}, {counted(entry['episodes'], 'episode')}: {entry['reason']}"
    elif empty := audit["conditions_without_a_valid_episode"]:
        yield f"{counted(len(empty), 'condition')} had no valid episode:"
        for entry in empty[:MOST_LISTED]:
            yield f"- {entry['condition']}: {entry['reason']}"
