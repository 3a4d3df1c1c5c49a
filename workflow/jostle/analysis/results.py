"""Reading results, Jostle's own or another tool's, into one table."""

import csv
import json
import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from jostle.analysis.reading.columns import is_own
from jostle.analysis.reading.conditions import mark_clean, name_conditions
from jostle.analysis.reading.harnesses import Reading, read_json
from jostle.analysis.reading.joining import Source, join
from jostle.analysis.reading.standard import (
    HUNTED,
    SCHEMA,
    standard_columns,
    with_notes,
    with_policy,
)
from jostle.analysis.reading.tables import read_delimited, read_json_lines
from jostle.analysis.reading.workbook import read_workbook
from jostle.errors import JostleError, describe

FORMAT = 1
LATEST = Path("results/latest")
MOST_PARQUET_ROWS = 50_000_000
_METADATA_KEY = b"jostle"
# LeRobot and Isaac Lab Arena give every run's files these names, so their folder names the policy.
_GENERIC_STEM = re.compile(r"eval_info|episode_results(?P<part>(_(rank|rebuild)\d+)*)")


@dataclass(frozen=True)
class Request:
    """One argument of the form [NAME=]PATH[#SHEET]."""

    name: str | None
    path: Path
    sheet: str | None


def read_results(
    *paths: str | Path, columns: Mapping[str, str] | None = None, clean: str | None = None
) -> pa.Table:
    """Read results folders and files; with none, `results/latest`.

    Text of the form NAME=PATH names the policy in a file that holds one, and PATH#SHEET a sheet of
    a workbook. `columns` maps a standard column to a table's own name for it, or to "" to ignore
    it. `clean` names the condition that is clean.
    """
    # A file given twice must not count twice.
    distinct = {replace(each, path=each.path.resolve()): each for each in requested_files(*paths)}
    sources = [_read(request, columns or {}) for request in distinct.values()]
    studies = [found for source in sources if (found := study_settings(source.reading.table))]
    table, notes = join(sources)
    if studies:
        baselines = {study.get("baseline") for study in studies} - {None}
        settings = studies[0] | {"baseline": baselines.pop() if len(baselines) == 1 else None}
        settings["measures"] = dict(ChainMap(*(study.get("measures", {}) for study in studies)))
        table = table.replace_schema_metadata({_METADATA_KEY: json.dumps(settings)})
    return with_notes(*mark_clean(name_conditions(with_notes(table, notes)), clean))


def requested_files(*paths: str | Path) -> list[Request]:
    """The files that `read_results` would read for these arguments."""
    requests = map(_parse, paths or [LATEST])
    return [replace(each, path=file) for each in requests for file in _episodes_files(each.path)]


def study_settings(table: pa.Table) -> dict[str, Any]:
    """The `baseline`, `compare` and `measures` of the study that wrote the episodes, if one did."""
    settings: dict[str, Any] = json.loads((table.schema.metadata or {}).get(_METADATA_KEY, "{}"))
    if settings.get("format", FORMAT) > FORMAT:
        raise JostleError(
            f"These results have format {settings['format']}, and this Jostle reads up to "
            f"{FORMAT}. Upgrade Jostle."
        )
    return settings


def _parse(source: str | Path) -> Request:
    text, name, sheet = str(source), None, None
    if not Path(text).exists() and (parts := re.fullmatch(r"(?i)(.*?\.xls[xm])#(.+)", text)):
        text, sheet = parts.groups()
    before, equals, after = text.partition("=")
    if isinstance(source, str) and before and equals and not Path(text).exists():
        name, text = before, str(Path(after).expanduser())
    return Request(name, Path(text), sheet)


def _episodes_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.name == LATEST.name and not path.exists():
        previous = path.with_name("previous")
        earlier = f" The run before it is at {previous}." if previous.exists() else ""
        raise JostleError(
            f"There is no {path}: the last run was refused or killed, or none was made. "
            f"Run the study, or name the results to read.{earlier}"
        )
    if not path.exists():
        raise JostleError(f"There is no file or folder {path}.")
    for pattern in ("episodes.parquet", "eval_info.json", "episode_results_*.jsonl"):
        if files := sorted(path.glob(pattern)):
            return files
    if (path / "runs").is_dir():
        return _episodes_files(path / LATEST.name)
    raise JostleError(f"{path} holds no episodes.parquet. Name a results folder, or a file.")


def _read(request: Request, columns: Mapping[str, str]) -> Source:
    name, path = request.name, request.path
    try:
        reading = _read_file(request, columns)
        table = standard_columns(reading.table, columns)
    except (
        JostleError,
        OSError,
        ValueError,
        csv.Error,
        pa.ArrowException,
        RecursionError,
    ) as error:
        raise JostleError(f"Can't read {path}: {describe(error)}") from error
    policies = table["policy"].unique().to_pylist()
    if name and len(policies) > 1:
        raise JostleError(
            f"Can't name the policy in {path} '{name}': it holds several "
            f"({', '.join(policies[:5])}). Leave out '{name}='."
        )
    folder, generic = path.absolute().parent, _GENERIC_STEM.fullmatch(path.stem)
    if name or policies == [""]:
        folder_name = folder.resolve().name if folder.name == ".." else folder.name
        table = with_policy(table, name or request.sheet or (folder_name if generic else path.stem))
    shown = Path(f"{path}#{request.sheet}") if request.sheet else path
    return Source(
        replace(reading, table=table),
        shown,
        origin=folder.resolve() if generic and generic["part"] else shown.resolve(),
        named_by="user" if name else "path" if policies == [""] else "column",
    )


def _read_file(request: Request, columns: Mapping[str, str]) -> Reading:
    path = request.path
    match path.suffix.lower():
        case ".parquet":
            return Reading(_read_parquet(path, columns))
        case ".csv" | ".tsv" | ".txt":
            return Reading(read_delimited(path, columns))
        case ".xlsx" | ".xlsm":
            return Reading(read_workbook(path, request.sheet, columns))
        case ".jsonl" | ".ndjson":
            return Reading(read_json_lines(path))
        case ".json":
            return read_json(path)
    raise JostleError("Save it as .csv, .tsv, .xlsx, .jsonl, .json or .parquet.")


def _read_parquet(path: Path, columns: Mapping[str, str]) -> pa.Table:
    """Leaves unread the columns that no analysis uses, which may hold pictures or trajectories."""
    with pyarrow.parquet.ParquetFile(path) as file:
        schema = file.schema_arrow
        measures = {"steps", *study_settings(schema.empty_table()).get("measures", ())}
        if file.metadata.num_rows > MOST_PARQUET_ROWS:
            raise JostleError(f"It has more than {MOST_PARQUET_ROWS:,} rows. Split it.")
        if is_own(schema.names) and not columns:
            measures |= {each.name for each in schema if pa.types.is_floating(each.type)}
            return file.read(
                [
                    name
                    for name in schema.names
                    if name.casefold() in SCHEMA.names or name in (*measures, HUNTED)
                ]
            )
        bulky = (pa.types.is_nested, pa.types.is_binary, pa.types.is_large_binary)
        return file.read([each.name for each in schema if not any(b(each.type) for b in bulky)])
