"""All that a report is made from: a run's folder, or any table of episodes that `compare` reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jostle.analysis.episodes import task_labels
from jostle.analysis.measures import RETURN, STEPS, SUCCESS
from jostle.analysis.results import study_settings
from jostle.files import read_json
from jostle.report.grouping import distinct
from jostle.report.labels import Record, curve_titles, measure_of, measures_in
from jostle.store.runs import read_keyed

_TEXTS = (
    *("episode", "scenario", "base", "scene", "task", "set", "condition", "policy", "status"),
    *("reason", "params", "variations", "start_digest", "failure", "axis", "fixed"),
)
_COLUMNS = dict.fromkeys(_TEXTS, pa.string())
_COLUMNS |= dict.fromkeys(("seed", STEPS, RETURN, "level"), pa.float64())
_COLUMNS |= dict.fromkeys(
    (SUCCESS, "searched", "hunted", "ends_at_success", "reproducible"), pa.bool_()
)
_ROWS = ("comparisons", "sweeps", "drops", "measures", "measure_sweeps", "measure_drops")
_NOT_COMPARED: Record = {"baseline": None, "gate": {SUCCESS: None}, "policies": []} | {
    key: [] for key in (*_ROWS, "breaking_points", "refusals", "notes")
}
_NO_CURVES: Record = {"curves": [], "notes": []}


@dataclass(eq=False)
class Evidence:
    table: pa.Table
    """Every episode, with a column for each of `_COLUMNS` and `measures`."""
    measures: list[str]
    compare: Record
    curves: Record
    folder: Path | None = None
    """The run's folder, if the episodes are those of one run."""
    plans: Sequence[Record] = field(default_factory=list)

    @classmethod
    def of_run(cls, folder: Path) -> "Evidence":
        """A run that only hunts has no comparison and no curves."""
        path = folder / "episodes.parquet"
        measures = list(study_settings(pq.read_schema(path).empty_table()).get("measures", ()))
        return cls(
            _completed(read_keyed(path, list(dict.fromkeys([*_COLUMNS, *measures])))),
            measures,
            _read(folder / "compare.json") or _NOT_COMPARED,
            _read(folder / "curves.json") or _NO_CURVES,
            folder,
            [read_json(folder / "plan.json")],
        )

    @classmethod
    def of_table(
        cls, table: pa.Table, compare: Record, curves: Record | None, plans: Sequence[Record]
    ) -> "Evidence":
        """From the table that `read_results` gives, in which unknown text is empty."""
        numeric = [each.name for each in table.schema if pa.types.is_floating(each.type)]
        named = [*study_settings(table).get("measures", ()), *measures_in(compare)]
        measures = [name for name in dict.fromkeys(named) if name in numeric]
        own = pc.not_equal(table["scenario"], "")
        rows = pa.array(np.arange(len(table))).cast(pa.string())
        keys = pc.binary_join_element_wise(table["episode"], table["loaded"], "")
        columns = {name: table[name] for name in numeric}
        for name, kind in _COLUMNS.items():
            if name in table.column_names and (name == "seed" or table[name].type == kind):
                columns[name] = table[name]
        for name in ("reason", "failure", "start_digest"):
            columns[name] = pc.if_else(pc.equal(table[name], ""), None, table[name])
        columns["episode"] = pc.if_else(own, keys, rows)
        episodes = _completed(pa.table(columns))
        return cls(episodes, measures, compare, curves or _NO_CURVES, None, plans)

    @property
    def main_measure(self) -> str:
        """The measure that the first screen is about: the first that gates."""
        return str(next(iter(self.compare["gate"])))

    @cached_property
    def policies(self) -> list[str]:
        """Those that are compared, which leaves out any that was only hunted."""
        return [each["policy"] for each in self.compare["policies"]]

    @cached_property
    def listed(self) -> pa.Table:
        """The episodes, once per policy and condition, though several sets may list a clean one."""
        return distinct(self.table, "episode", "policy", "condition")

    @cached_property
    def episodes(self) -> pa.Table:
        """The same without those of hunts, which seek failures and so count toward no rate."""
        if not pc.any(self.table["hunted"]).as_py():
            return self.listed
        return distinct(self.table.filter(~pc.field("hunted")), "episode", "policy", "condition")

    @cached_property
    def pooled(self) -> pa.Table:
        """`episodes`, once per policy, for counts across conditions."""
        return distinct(self.episodes, "episode", "policy")

    @cached_property
    def scenarios(self) -> dict[str, Record]:
        return {id: each for plan in self.plans for id, each in plan["scenarios"].items()}

    @cached_property
    def titled_curves(self) -> list[tuple[str, Record]]:
        """Each curve with its title. The curves that pool their tasks come first."""
        whole = [curve for curve in self.curves["curves"] if curve["task"] is None]
        titles = dict(zip(map(_sweep, whole), curve_titles(whole), strict=True))
        curves = sorted(self.curves["curves"], key=lambda curve: curve["task"] is not None)
        return [(titles.get(_sweep(curve), ", ".join(curve["sets"])), curve) for curve in curves]

    @cached_property
    def success_curves(self) -> list[tuple[str, Record]]:
        return [each for each in self.titled_curves if measure_of(each[1]) == SUCCESS]

    @cached_property
    def mean_curves(self) -> list[tuple[str, Record]]:
        """The titled curves of other measures than success."""
        return [each for each in self.titled_curves if measure_of(each[1]) != SUCCESS]

    def document(self, name: str) -> Record:
        """A JSON file of the run. It is empty if there is no such file, or no run."""
        return _read(self.folder / name) if self.folder else {}

    @cached_property
    def audit(self) -> Record:
        return self.document("audit.json")

    @cached_property
    def robustness(self) -> Record:
        return self.document("robustness.json")

    @cached_property
    def training(self) -> Record:
        return self.document("training.json")

    @cached_property
    def hunts(self) -> list[Record]:
        return list(self.document("hunt.json").get("hunts", []))

    @cached_property
    def fits(self) -> list[Record]:
        """The entries of sensitivity/index.json, with each `document` replaced by its content."""
        return [
            fit | {"document": fit["document"] and self.document(f"sensitivity/{fit['document']}")}
            for fit in self.document("sensitivity/index.json").get("fits", [])
        ]

    @cached_property
    def gallery(self) -> dict[str, Record]:
        """The result of each of the gallery's replays, by the perturbed episode's id."""
        files = sorted(self.folder.glob("gallery/[!.]*.json")) if self.folder else []
        return {
            entry["episode"]: entry
            for document in map(read_json, files)
            for entry in (*document["pairs"], *document.get("weaknesses", ()))
        }


def _read(path: Path) -> Record:
    return dict(read_json(path)) if path.exists() else {}


def _completed(table: pa.Table) -> pa.Table:
    """With the columns that another tool's table, or an older run, lacks."""
    columns = {name: pa.nulls(len(table), kind) for name, kind in _COLUMNS.items()}
    columns |= {name: table[name] for name in table.column_names}
    columns["hunted"] = columns["hunted"].fill_null(False)
    return pa.table(columns | {"task": task_labels(table)})


def _sweep(curve: Record) -> str:
    return repr([curve[key] for key in ("sets", "perturbation", "axis", "fixed", "measure")])
