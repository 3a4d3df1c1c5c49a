"""The rule sensitivity_report: fit each policy, set and task of a run, or reuse the fit."""

import hashlib
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import cache as memoised
from pathlib import Path

import jostle
from jostle.analysis.phrases import listed
from jostle.analysis.sensitivity.episodes import Row, collect, read_rows
from jostle.episode.installed import version
from jostle.errors import JostleError, counted
from jostle.files import replacing, write_json
from jostle.hashing import canonical_json, content_hash
from jostle.plan.plan import Plan
from jostle.store.cache import read_entry, write_entry
from jostle.store.layout import Results

FEWEST_EPISODES = 50
_SUFFIXES = (".png", ".pdf", ".json")


def main(run: Path) -> None:
    plan = Plan.read(run / "plan.json")
    options, unnamed = plan.config.sensitivity, [keys.id for keys in plan.sets if not keys.suite]
    write_sensitivity(
        run / "episode_results.jsonl",
        run / "sensitivity",
        Results(run.parents[1]).cache / "sensitivity",
        estimator=options.estimator,
        sets=unnamed if options.sets is None else options.sets,
    )


def write_sensitivity(
    episode_results: Path, folder: Path, cache: Path, *, estimator: str, sets: list[str] | None
) -> None:
    """Write each fit's figures and JSON into `folder`, and list them in its index.json."""
    groups = defaultdict(list)
    for _, row in read_rows([episode_results]):
        if sets is None or row["set"] in sets:
            groups[row["policy"], row["set"], row["task"]].append(row)

    fits = []
    for (policy, set_name, task), rows in sorted(groups.items()):
        for condition, sweep in _sweeps(rows):
            names = [policy, set_name, task, *([condition] if condition else [])]
            stem, note = _file_stem(names), None
            if all(row["success"] is None for row in sweep):
                note = (
                    "The scene has no success. Fit a threshold with "
                    '`jostle sensitivity --outcome "return>=1000"`.'
                )
            elif len(sweep) < FEWEST_EPISODES:
                note = (
                    f"Only {counted(len(sweep), 'valid episode')}; a fit needs {FEWEST_EPISODES}. "
                    "Add seeds or scenarios."
                )
            else:
                note = _write_fit(sweep, ", ".join(names), estimator, cache, folder / stem)
            fits.append(
                {
                    "policy": policy,
                    "set": set_name,
                    "task": task,
                    "condition": condition,
                    "figure": None if note else f"{stem}.png",
                    "document": None if note else f"{stem}.json",
                    "note": f"{condition}: {note}" if note and condition else note,
                }
            )
    write_json(folder / "index.json", {"format": 1, "fits": fits})


def _sweeps(rows: list[Row]) -> Iterator[tuple[str | None, list[Row]]]:
    """The rows to fit together, and their conditions' names if they aren't the whole set.

    Conditions that draw different things, as a suite's do, share no factors to be fitted on.
    """
    conditions = defaultdict(list)
    for row in [row for row in rows if row["condition"] != "clean"] or rows:
        conditions[row["condition"]].append(row)
    alike = defaultdict(list)
    for name, members in sorted(conditions.items()):
        alike[frozenset(key for row in members for key in row["variations"])].append(name)
    for names in alike.values():
        if any(_varies(conditions[name]) for name in names):
            sweep = [row for name in names for row in conditions[name]]
            yield listed(names, most=2) if len(alike) > 1 else None, sweep


def _varies(rows: list[Row]) -> bool:
    return any(row["variations"] != rows[0]["variations"] for row in rows)


def _file_stem(names: list[str]) -> str:
    """Readable, and distinct even where names differ only in case or punctuation."""
    words = (re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40] for name in names)
    return "_".join([*filter(None, words), content_hash(names)[:8]])


def _write_fit(rows: list[Row], title: str, estimator: str, cache: Path, stem: Path) -> str | None:
    """Returns why there is no fit, if there is none."""
    # Neither the rows' order nor the episodes' ids are input to the fit.
    inputs = [{key: row[key] for key in ("base", "variations", "success")} for row in rows]
    inputs.sort(key=canonical_json)
    entry = cache / content_hash([inputs, title, estimator, _code_digest()])
    files = [entry.with_suffix(f".fit{suffix}") for suffix in _SUFFIXES]
    if not (record := read_entry(entry.with_suffix(".json"))):
        record = {"note": _fit(inputs, title, estimator, files)}
        write_entry(entry.with_suffix(".json"), record, [] if record["note"] else files)
    note: str | None = record["note"]
    if note is None:
        for path in files:
            with replacing(stem.with_suffix(path.suffix)) as draft:
                shutil.copyfile(path, draft)
    return note


def _fit(rows: list[Row], title: str, estimator: str, files: list[Path]) -> str | None:
    # Imported here, so that reusing a fit costs no start-up.
    from jostle.analysis.sensitivity.analyse import analyse
    from jostle.report.sensitivity_figure import draw_sensitivity

    placed = ((f"episode {number}", row) for number, row in enumerate(rows, start=1))
    try:
        document = analyse(collect(placed, {"success": 1}), estimator=estimator)
    except JostleError as refusal:
        return str(refusal)
    *figures, document_path = files
    draw_sensitivity(document, figures, title)
    write_json(document_path, document)
    return None


@memoised
def _code_digest() -> str:
    package = Path(jostle.__file__).parent
    sources = sorted(package.glob("analysis/sensitivity/*.py"))
    sources += [
        package / "report/sensitivity_figure.py",
        package / "report/style.py",
        Path(__file__),
    ]
    code = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return content_hash([code, version("sbi"), version("torch")])
