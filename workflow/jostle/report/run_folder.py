"""What a run's folder holds, read once for the whole report."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jostle.analysis.episodes import task_labels
from jostle.analysis.measures import SUCCESS
from jostle.analysis.results import study_settings
from jostle.files import read_json
from jostle.report.labels import Record, curve_titles, measure_of
from jostle.store.runs import read_keyed

_COLUMNS = [
    *("episode", "scenario", "base", "scene", "task", "set", "condition", "policy", "seed"),
    *("status", "reason", "success", "steps", "params", "variations", "searched", "start_digest"),
    *("failure", "ends_at_success"),
    "reproducible",
]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.plan: Record = read_json(path / "plan.json")
        self.compare: Record = read_json(path / "compare.json")
        self.curves: Record = read_json(path / "curves.json")
        self.audit: Record = read_json(path / "audit.json")
        self.policies: list[str] = [each["policy"] for each in self.compare["policies"]]
        self.main_measure: str = next(iter(self.compare["gate"]))
        """The measure that the first screen is about: the first that gates."""

    @cached_property
    def measures(self) -> list[str]:
        """The columns of episodes.parquet that are measures."""
        schema = pq.read_schema(self.path / "episodes.parquet")
        return list(study_settings(schema.empty_table()).get("measures", ()))

    @cached_property
    def episodes(self) -> pa.Table:
        """The episodes, once per policy and condition, though several sets may list a clean one."""
        more = [name for name in self.measures if name not in _COLUMNS]
        table = read_keyed(self.path / "episodes.parquet", [*_COLUMNS, *more])
        table = table.set_column(_COLUMNS.index("task"), "task", task_labels(table))
        return distinct(table, "episode", "policy", "condition")

    @cached_property
    def pooled(self) -> pa.Table:
        """The episodes, once per policy, for counts across conditions."""
        return distinct(self.episodes, "episode", "policy")

    @cached_property
    def receipts(self) -> pa.Table:
        return read_keyed(self.path / "receipts.parquet")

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

    @cached_property
    def robustness(self) -> Record | None:
        path = self.path / "robustness.json"
        return read_json(path) if path.exists() else None

    @cached_property
    def fits(self) -> list[Record]:
        """The entries of sensitivity/index.json, with each `document` replaced by its content."""
        folder = self.path / "sensitivity"
        return [
            fit | {"document": fit["document"] and read_json(folder / fit["document"])}
            for fit in read_json(folder / "index.json")["fits"]
        ]

    @cached_property
    def gallery(self) -> dict[str, Record]:
        """The result of replaying each of the gallery's pairs, by the perturbed episode's id."""
        files = sorted((self.path / "gallery").glob("[!.]*.json"))
        return {entry["episode"]: entry for path in files for entry in read_json(path)["pairs"]}


def _sweep(curve: Record) -> str:
    return repr([curve[key] for key in ("sets", "perturbation", "axis", "fixed", "measure")])


def distinct(table: pa.Table, *keys: str) -> pa.Table:
    """The first row for each combination of the keys, in the table's order."""
    places = table.select(keys).append_column("place", pa.array(np.arange(len(table))))
    firsts = places.group_by(keys, use_threads=False).aggregate([("place", "min")])["place_min"]
    return table if len(firsts) == len(table) else table.take(np.sort(firsts.to_numpy()))


def grouped(table: pa.Table, keys: list[str], **results: tuple[str, str]) -> list[Record]:
    """A record for each group, in order of appearance. `results` are (column, aggregation)."""
    table = table.append_column("place", pa.array(np.arange(len(table))))
    results = {"episodes": ("place", "count"), **results}
    wanted = list(dict.fromkeys([("place", "min"), *results.values()]))
    groups = table.group_by(keys, use_threads=False).aggregate(wanted).sort_by("place_min")
    columns = {name: groups["_".join(source)] for name, source in results.items()}
    return list(pa.table({key: groups[key] for key in keys} | columns).to_pylist())


def with_status(table: pa.Table, *statuses: str) -> pa.Table:
    return table.filter(pc.is_in(table["status"], pa.array(statuses)))
