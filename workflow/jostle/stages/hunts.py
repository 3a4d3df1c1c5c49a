"""hunt.json and found.yaml: what a run's hunts found."""

import shutil
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.hunting.terms import Findings, Levels, Outcome, Weakness
from jostle.analysis.inference.estimate import rate_interval
from jostle.episode.perturbation import in_words
from jostle.files import write_json
from jostle.plan.axes import stream_of
from jostle.plan.hunts import Hunt, hunts
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode, Plan
from jostle.report.found import write_found
from jostle.report.hunt_words import hunt_summary, weakness_sentence
from jostle.stages.work import Work
from jostle.store.layout import FORMAT
from jostle.store.runs import FOUND, HUNT

MOST_ERRORS = 5
LEFT_OUT = {
    Outcome.MISSED: "it didn't take effect in the episodes that tried it.",
    Outcome.ERROR: "the episodes that tried it ended in errors.",
}


def write_hunts(
    plan: Plan, outcomes: Outcomes, table: pa.Table, work: Work, run: Path
) -> list[str]:
    """Write both files, if the plan has hunts. Returns the ids of the errors that stopped any."""
    if not plan.hunts:
        return []
    if work.settings.is_archive:  # Today's method might choose other episodes than it holds.
        for name in (HUNT, FOUND):
            shutil.copyfile(work.results.archived / name, run / name)
        return []
    errors = table.filter(pc.field("status") == "error").select(["episode", "policy", "reason"])
    reasons = {(row["episode"], row["policy"]): row["reason"] for row in errors.to_pylist()}
    entries, unsettled = [], list[str]()
    for hunt in hunts(plan):
        findings, taken, stopped_at = hunt.findings(outcomes)
        entries.append(_Entry(hunt, outcomes, reasons).of(findings, taken, bool(stopped_at)))
        unsettled += (episode.id for episode in stopped_at)
    write_json(run / HUNT, {"format": FORMAT, "hunts": entries})
    write_found(run / FOUND, entries, {keys.id: keys.model_dump() for keys in plan.sets})
    return unsettled


@dataclass(frozen=True)
class _Entry:
    """Makes one hunt's part of hunt.json."""

    hunt: Hunt
    outcomes: Outcomes
    reasons: dict[tuple[str, str], str]
    """The reason of each error, by the episode's id and its policy."""

    def of(self, found: Findings, taken: list[Episode], unfinished: bool) -> dict[str, Any]:
        hunt, planned, axes = self.hunt, self.hunt.planned, self.hunt.axes
        assert planned.axes
        parts = {name for axis in axes for name in axis.parts}
        keys = ((each.id, each.setup.policy) for each in taken)
        errors = Counter((key[1], self.reasons[key]) for key in keys if key in self.reasons)
        entry = {
            "policy": hunt.policies[0],
            "set": planned.set,
            "scene": hunt.cells[0].scene,
            "task": planned.task,
            "against": planned.options.against,
            "episodes": found.episodes,
            "axes": len(axes) - len(parts),
            "all_at_once": found.all_at_once,
            "all_at_once_measured": found.all_at_once_measured,
            "unfinished": unfinished,
            "clean": asdict(found.clean),
            "fails_when_clean": found.fails_when_clean,
            "weaknesses": [
                self._weakness(each, set(map(_key, taken))) for each in found.weaknesses
            ],
            "shared": [self._cause(levels) for levels in found.shared],
            "withstood": [self._written(a, len(axes[a].ladder) - 1) for a in found.withstood],
            "unresolved": [axes[axis].name for axis in found.unresolved],
            "left_out": [
                *(
                    {"name": axes[axis].name, "reason": LEFT_OUT[why]}
                    for axis, why in found.left_out
                ),
                *map(asdict, planned.axes.left_out),
            ],
            "errors": [
                {"policy": policy, "reason": reason, "episodes": count}
                for (policy, reason), count in errors.most_common(MOST_ERRORS)
            ],
        }
        return entry | {"summary": hunt_summary(entry)}

    def _weakness(self, weakness: Weakness, taken: set[tuple[str, str]]) -> dict[str, Any]:
        hunt, outcomes, fresh = self.hunt, self.outcomes, weakness.fresh
        failed = [
            t for t in weakness.trials if self._is_an_example(hunt.episode(t), weakness.crash)
        ]
        labels = Counter(self._failure(hunt.episode(trial)) for trial in failed)
        failure = next((label for label, _ in labels.most_common() if label), None)
        pairs = []
        for trial in failed or filter(None, [weakness.example]):
            clean = hunt.episode(replace(trial, levels=()))
            has_twin = _key(clean) in taken and outcomes.get(clean) and outcomes[clean].success
            pairs.append((hunt.episode(trial), clean.id if has_twin else None))
        pairs.sort(key=lambda pair: (not pair[1], self._failure(pair[0]) != failure))
        entry = {
            **self._cause(weakness.levels),
            "confirmed": weakness.confirmed,
            "crash": weakness.crash,
            "sized": weakness.sized,
            **asdict(fresh),
            "interval": rate_interval(fresh.successes, fresh.episodes),
            "without": [asdict(count) for count in weakness.without],
            "other": weakness.other and asdict(weakness.other),
            "failure": failure,
            "example": pairs[0][0].id if pairs else None,
            "clean_example": pairs[0][1] if pairs else None,
        }
        return entry | {"sentence": weakness_sentence(entry, hunt.planned.options.against)}

    def _is_an_example(self, episode: Episode, crash: bool) -> bool:
        row = self.outcomes[episode]
        return row.status == "error" if crash else row.success is False

    def _failure(self, episode: Episode) -> str | None:
        return self.reasons.get(_key(episode)) or self.outcomes.measured(episode).failure

    def _cause(self, levels: Levels) -> dict[str, Any]:
        return {
            "perturbations": [self._written(axis, rung) for axis, rung in levels],
            "cause": in_words(self.hunt.perturbations(levels)),
        }

    def _written(self, place: int, rung: int) -> dict[str, Any]:
        """A rung as a user would write it: without the stream that the hunt gave it."""
        axis = self.hunt.axes[place]
        written = dict(axis.ladder[rung].stored)
        if written.get("stream") == stream_of(axis.name):
            del written["stream"]
        if len(written.get("target", ())) == 1:
            (written["target"],) = written["target"]
        return written


def _key(episode: Episode) -> tuple[str, str]:
    return episode.id, episode.setup.policy
