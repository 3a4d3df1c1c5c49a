"""What a page or a summary can draw on, given the results that a command names."""

import argparse
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.curves import study_curves
from jostle.analysis.episodes import task_labels
from jostle.analysis.results import requested_files
from jostle.files import read_json
from jostle.report.evidence import Evidence
from jostle.report.labels import Record


def gather(table: pa.Table, comparison: Record, arguments: argparse.Namespace) -> Evidence:
    """One whole run also brings its hunts, videos, fits and receipts."""
    requests = requested_files(*arguments.results)
    runs = [
        each.path.resolve().parent
        for each in requests
        if each.path.name == "episodes.parquet" and each.path.with_name("plan.json").exists()
    ]
    task, condition = arguments.task, arguments.condition
    if task is not None:
        table = table.filter(
            pc.or_(*(pc.equal(c, task) for c in (table["task"], task_labels(table))))
        )
    if condition is not None:
        table = table.filter(pc.field("condition").isin([condition, "clean"]))
    curves = study_curves(table, arguments.measure).to_json() if len(table) else None
    changes = (task, condition, arguments.column, arguments.clean, requests[0].name)
    if len(requests) == len(runs) == 1 and not any(changes):
        whole = Evidence.of_run(runs[0])
        return (
            replace(whole, compare=comparison, curves=curves)
            if whole.policies and curves
            else whole
        )
    plans = [read_json(run / "plan.json") for run in runs]
    return Evidence.of_table(table, comparison, curves, plans)
