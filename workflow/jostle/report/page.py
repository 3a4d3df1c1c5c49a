"""report.html: one file that fetches nothing, and that carries its tables and figures."""

import hashlib
import re
import shutil
from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import jinja2
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup, escape

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import p_value
from jostle.errors import counted
from jostle.files import replacing
from jostle.report import audit, comparisons, failures, figures, heat_maps, hunts, result_tables
from jostle.report.attachments import download_link, embedded
from jostle.report.comparisons import Forest
from jostle.report.conditions import Conditions
from jostle.report.episode_list import ID_LENGTH, MOST_LISTED, packed_episodes, replayable
from jostle.report.evidence import Evidence
from jostle.report.first_screen import BREAKS, FAILS, SHIP, TRUST, first_screen
from jostle.report.labels import Record, measures_in, place_name, shortened
from jostle.report.markdown import write_summary
from jostle.report.pairs import worst_pairs
from jostle.report.provenance import provenance
from jostle.report.robustness_terminal import robustness_notes, robustness_rows
from jostle.report.table import Table, average, points
from jostle.report.wording import name

TEMPLATES = Path(__file__).parent / "templates"


def write_report(folder: Path) -> None:
    """Write a run's report.html and summary.md, with its tables and figures beside them."""
    run = Evidence.of_run(folder)
    for stale in ("tables", "figures"):
        shutil.rmtree(folder / stale, ignore_errors=True)
    write_summary(run, folder / "summary.md")
    write_page(run, folder / "report.html", folder)


def write_page(run: Evidence, path: Path, folder: Path) -> None:
    """The tables and figures that the page carries are also left in `folder`."""
    conditions = Conditions(run)
    by_measure = {
        name: (comparisons.comparisons(run.compare, name), comparisons.drops(run.compare, name))
        for name in [*measures_in(run.compare), SUCCESS]
    }
    forests = [forest for both in by_measure.values() for forest in both]
    tables = _tables(run, conditions, forests)
    for table in tables.values():
        if table.rows:
            table.save(folder / "tables")
    # A figure takes longer than the rest of the page, so other measures get one if they differ.
    main = {SUCCESS, *run.compare["gate"]}
    drawn = [forest for forest in forests if forest.measure in main]
    drawn += [
        each for each, _ in by_measure.values() if each.measure not in main and each.is_decided
    ]
    figures.save_forests(run, drawn, folder)
    failing = failures.along_sweeps(run)
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    page = _template(run, conditions, folder).render(
        run=run,
        screen=first_screen(run),
        unlisted=len(run.listed) - MOST_LISTED,
        failing=failing,
        tones=failures.tones(failing),
        measures=[both for name, both in by_measure.items() if name != SUCCESS],
        drawn=[forest.table.name for forest in drawn],
        forests={forest.table.name: forest for forest in forests},
        tables=tables,
        task_maps=heat_maps.of_tasks(tables["success_by_task_and_condition"]),
        sweep_maps=list(heat_maps.of_sweeps(run)),
        sweeps=list(figures.sweep_figures(run, conditions, folder)),
        trainings=list(figures.training_figures(run, folder)),
        fits=list(figures.sensitivity_figures(run)),
        pairs=list(_pairs(run)),
        replayable=_replayable_examples(run),
        episodes=packed_episodes(run.listed),
        script=Markup(script),
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _tables(run: Evidence, conditions: Conditions, forests: list[Forest]) -> dict[str, Table]:
    tables = (
        *(forest.table for forest in forests),
        *(result_tables.success(run, by) for by in ("condition", "task")),
        heat_maps.by_task_and_condition(run),
        conditions.table(),
        hunts.table(run.hunts),
        result_tables.breaking_points(run),
        result_tables.breaking_point_differences(run),
        result_tables.curve_points(run),
        result_tables.curve_means(run),
        result_tables.means(run),
        failures.by_condition(run),
        result_tables.robustness(run),
        result_tables.factors(run),
        audit.exposure(run),
        audit.exclusions(run),
        audit.excluded_episodes(run),
        provenance(run),
    )
    return {table.name: table for table in tables}


def _pairs(run: Evidence) -> Iterator[Record]:
    for pair in worst_pairs(run.episodes) if run.folder else ():
        yield pair | {"replay": _replay(run, pair["episode"])}


def _replay(run: Evidence, episode: str | None) -> Record:
    """The gallery's entry for an episode, with its video embedded. It is empty if there is none."""
    entry = run.gallery.get(episode or "", {})
    if not (run.folder and entry.get("video")):
        return entry
    video = run.folder / "gallery" / entry["video"]
    return entry | {"video": embedded(video), "poster": embedded(video.with_suffix(".jpg"))}


def _replayable_examples(run: Evidence) -> set[str]:
    """The short ids of the hunts' episodes that can be replayed."""
    hunted = run.table.filter(pc.field("hunted"))
    ids: pa.ChunkedArray = hunted["episode"].filter(replayable(hunted))
    return {id[:ID_LENGTH] for id in ids.to_pylist()}


def _template(run: Evidence, conditions: Conditions, folder: Path) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"SHIP": SHIP, "BREAKS": BREAKS, "FAILS": FAILS, "TRUST": TRUST}
    environment.globals["download"] = partial(download_link, folder)
    environment.filters |= {
        "average": average,
        "breakable": _breakable,
        "counted": counted,
        "interval": comparisons.interval_text,
        "name": name,
        "p_value": p_value,
        "percent": "{:.1%}".format,
        "place": place_name,
        "points": points,
        "replay": partial(_replay, run),
        "robustness_notes": robustness_notes,
        "robustness_rows": robustness_rows,
        "short_id": lambda id: id[:ID_LENGTH],
        "thousands": "{:,}".format,
        "within_limit": heat_maps.within_limit,
        "words": conditions.words,
        "written_in_words": hunts.written_in_words,
    }
    environment.tests["used_in"] = lambda word, page: re.search(rf" {word}s?[ .,;:<]", page)
    return environment.get_template("report.html")


def _breakable(text: str) -> Markup:
    """A cell's text, which a narrow column may break after a slash."""
    return escape(shortened(text, 400)).replace("/", Markup("/<wbr>"))
