"""What each condition and each sweep does, in words. Only a plan knows that."""

import json
from dataclasses import replace
from functools import cached_property

import pyarrow.compute as pc

from jostle.episode.perturbation import Perturbation, in_words
from jostle.report.evidence import Evidence
from jostle.report.grouping import distinct
from jostle.report.labels import Record
from jostle.report.table import Table, column


class Conditions:
    def __init__(self, run: Evidence) -> None:
        self.run = run

    @cached_property
    def _examples(self) -> dict[str, Record]:
        """An episode of each perturbed condition that a plan has."""
        perturbed = self.run.episodes.filter(pc.field("scenario") != pc.field("base"))
        keys = ["condition", "scenario", "set", "axis", "fixed", "level", "searched"]
        rows = distinct(perturbed.select(keys), "condition").to_pylist()
        return {row["condition"]: row for row in rows if row["scenario"] in self.run.scenarios}

    def _perturbations(self, example: Record) -> list[Perturbation]:
        stored = self.run.scenarios[example["scenario"]]["perturbations"]
        return [Perturbation(**each) for each in stored]

    def words(self, condition: str | None) -> str:
        """Empty if the condition is clean or unknown."""
        example = self._examples.get(condition or "")
        return in_words(self._perturbations(example)) if example else ""

    def of_sweep(self, curve: Record) -> str:
        """A curve's perturbation, with the range of its levels."""
        levels = [point["level"] for point in curve["points"] if point["level"] is not None]
        axis, span = curve["axis"], {"uniform": [min(levels), max(levels)]}
        for example in self._examples.values():
            if (
                example["set"] in curve["sets"]
                and example["axis"] == axis
                and json.loads(example["fixed"] or "{}") == curve["fixed"]
            ):
                (only,) = self._perturbations(example)
                if axis == "probability":
                    return replace(only, probability=span).in_words()
                return replace(only, args=only.args | {axis: span}).in_words()
        return ""

    def table(self) -> Table:
        """A search has too many levels to list, and its curve says what it does."""
        names = [name for name, example in self._examples.items() if not example["searched"]]
        columns = [column("Condition", "condition"), column("What it does", "words")]
        return Table(
            "conditions", columns, [{"condition": n, "words": self.words(n)} for n in names]
        )
