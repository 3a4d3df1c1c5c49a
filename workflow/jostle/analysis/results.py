"""Reading results, Jostle's own or another tool's, into one table."""

import csv
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from jostle.analysis.reading.harnesses import read_json
from jostle.analysis.reading.standard import standardise, wanted_columns
from jostle.analysis.reading.tables import read_delimited, read_json_lines
from jostle.errors import JostleError, describe

FORMAT = 1
LATEST = Path("results/latest")
_METADATA_KEY = b"jostle"


def read_results(*paths: str | Path, columns: Mapping[str, str] | None = None) -> pa.Table:
    """Read results folders and files; with none, `results/latest`.

    Text of the form NAME=PATH names the policy in a file that holds one. `columns` maps a standard
    column to a table's own name for it, or to "" to ignore it.
    """
    sources = [(name, _episodes_file(path)) for name, path in map(_split_name, paths or [LATEST])]
    # A file given twice must not count twice.
    distinct = {(name, path.resolve()): (name, path) for name, path in sources}
    tables = [_read(path, name, columns or {}) for name, path in distinct.values()]
    studies = [settings for table in tables if (settings := study_settings(table))]
    joined = pa.concat_tables(tables).replace_schema_metadata(None)
    if not studies:
        return joined
    baselines = {study.get("baseline") for study in studies} - {None}
    settings = studies[0] | {"baseline": baselines.pop() if len(baselines) == 1 else None}
    return joined.replace_schema_metadata({_METADATA_KEY: json.dumps(settings)})


def study_settings(table: pa.Table) -> dict[str, Any]:
    """The `baseline` and `compare` options of the study that wrote these episodes, if one did."""
    settings: dict[str, Any] = json.loads((table.schema.metadata or {}).get(_METADATA_KEY, "{}"))
    if settings.get("format", FORMAT) > FORMAT:
        raise JostleError(
            f"These results have format {settings['format']}, and this Jostle reads up to "
            f"{FORMAT}. Upgrade Jostle."
        )
    return settings


def _split_name(source: str | Path) -> tuple[str | None, Path]:
    name, equals, rest = str(source).partition("=")
    if isinstance(source, str) and name and equals and not Path(source).exists():
        return name, Path(rest).expanduser()
    return None, Path(source)


def _read(path: Path, name: str | None, columns: Mapping[str, str]) -> pa.Table:
    # These files have one name wherever they are, so their folder tells them apart.
    generic = path.stem in ("eval_info", "episode_results")
    default_name = path.absolute().parent.name if generic else path.stem
    try:
        table = _read_file(path, columns, name or default_name)
    except UnicodeError as error:
        raise JostleError(f"Can't read {path}: it isn't UTF-8 text. Save it as UTF-8.") from error
    except (JostleError, OSError, csv.Error, pa.ArrowException, RecursionError) as error:
        raise JostleError(f"Can't read {path}: {describe(error)}") from error
    if name is None:
        return table
    policies = table["policy"].unique().to_pylist()
    if len(policies) > 1:
        raise JostleError(
            f"Can't name the policy in {path} '{name}': it holds several "
            f"({', '.join(policies[:5])}). Leave out '{name}='."
        )
    return table.set_column(0, "policy", pa.repeat(name, table.num_rows))


def _episodes_file(path: Path) -> Path:
    if path.is_file():
        return path
    if path.name == LATEST.name and not path.exists():
        previous = path.with_name("previous")
        earlier = f" The run before it is at {previous}." if previous.exists() else ""
        raise JostleError(
            f"There is no {path}: the last run was refused or killed, or none was made. "
            f"Run the study, or name the results to read.{earlier}"
        )
    if not path.exists():
        raise JostleError(f"There is no file or folder {path}.")
    for name in ("episodes.parquet", "eval_info.json"):
        if (path / name).is_file():
            return path / name
    if (path / "runs").is_dir():
        return _episodes_file(path / LATEST.name)
    raise JostleError(f"{path} holds no episodes.parquet. Name a results folder, or a file.")


def _read_file(path: Path, columns: Mapping[str, str], policy: str) -> pa.Table:
    match path.suffix.lower():
        case ".parquet":
            with pyarrow.parquet.ParquetFile(path) as file:
                study_settings(file.schema_arrow.empty_table())
                names = wanted_columns(file.schema_arrow.names, columns)
                table = file.read(list(dict.fromkeys(names.values())))
        case ".csv" | ".tsv" | ".txt":
            table = read_delimited(path, columns)
        case ".jsonl" | ".ndjson":
            table = read_json_lines(path)
        case ".json":
            table = read_json(path)
        case _:
            raise JostleError("Save it as .csv, .tsv, .jsonl, .json or .parquet.")
    return standardise(table, columns, policy)
