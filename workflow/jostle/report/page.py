"""report.html: one file that fetches nothing, with its tables and figures saved beside it."""

import hashlib
import shutil
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import p_value
from jostle.errors import counted
from jostle.files import replacing
from jostle.report import audit, comparisons, failures, figures, findings, result_tables
from jostle.report.caveats import caveats
from jostle.report.episode_list import ID_LENGTH, MOST_LISTED, packed_episodes
from jostle.report.labels import Record, measures_in, place_name, shortened
from jostle.report.pairs import worst_pairs
from jostle.report.provenance import provenance
from jostle.report.robustness_terminal import robustness_notes, robustness_rows
from jostle.report.run_folder import RunFolder
from jostle.report.table import average, points

TEMPLATES = Path(__file__).parent / "templates"


def write_report(folder: Path) -> None:
    run = RunFolder(folder)
    for stale in ("tables", "figures"):
        shutil.rmtree(folder / stale, ignore_errors=True)
    by_measure = {
        name: (comparisons.comparisons(run.compare, name), comparisons.drops(run.compare, name))
        for name in [*measures_in(run.compare), SUCCESS]
    }
    forests = [forest for both in by_measure.values() for forest in both]
    tables = {
        table.name: table
        for table in (
            *(forest.table for forest in forests),
            *(result_tables.success(run, by) for by in ("condition", "task")),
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
    }
    for table in tables.values():
        if table.rows:
            table.save(folder / "tables")
    # A figure takes longer than the rest of the page, so other measures get one if they differ.
    main = {SUCCESS, *run.compare["gate"]}
    drawn = [forest for forest in forests if forest.measure in main]
    drawn += [
        each for each, _ in by_measure.values() if each.measure not in main and each.is_decided
    ]
    figures.save_forests(run, drawn)
    failing = failures.along_sweeps(run)
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    page = _template().render(
        run=run,
        size=_size(run),
        headline=findings.headline(run),
        who_is_worse=list(findings.who_is_worse(run)),
        other_measures=list(findings.other_measures(run)),
        how_it_fails=list(failures.how_it_fails(run, tables["failures_by_condition"], failing)),
        failing=failing,
        tones=failures.tones(failing),
        measures=[both for name, both in by_measure.items() if name != SUCCESS],
        drawn=[forest.table.name for forest in drawn],
        what_hurts=list(findings.what_hurts(run)),
        breaking_points=list(findings.breaking_points(run)),
        drivers=list(findings.drivers(run)),
        caveats=list(caveats(run, tables["exposure"], tables["success_by_condition"])),
        forests={forest.table.name: forest for forest in forests},
        tables=tables,
        sweeps=list(figures.sweep_figures(run)),
        fits=list(figures.sensitivity_figures(run)),
        pairs=list(_pairs(run)),
        episodes=packed_episodes(run.episodes),
        script=Markup(script),
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replacing(folder / "report.html") as draft:
        draft.write_text(page, encoding="utf-8")


def _size(run: RunFolder) -> Record:
    distinct = {key: len(run.episodes[key].unique()) for key in ("task", "condition")}
    return distinct | {"episode": len(run.pooled), "unlisted": len(run.episodes) - MOST_LISTED}


def _pairs(run: RunFolder) -> Iterator[Record]:
    for pair in worst_pairs(run.episodes):
        entry = run.gallery.get(pair["episode"], {})
        video = entry.get("video") and run.path / "gallery" / entry["video"]
        yield pair | {
            "replay": entry,
            "video": video and figures.embedded(video),
            "poster": video and figures.embedded(video.with_suffix(".jpg")),
        }


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "average": average,
        "breakable": _breakable,
        "counted": counted,
        "interval": comparisons.interval_text,
        "name": findings.name,
        "p_value": p_value,
        "percent": "{:.1%}".format,
        "place": place_name,
        "points": points,
        "robustness_notes": robustness_notes,
        "robustness_rows": robustness_rows,
        "short_id": lambda id: id[:ID_LENGTH],
        "thousands": "{:,}".format,
    }
    return environment.get_template("report.html")


def _breakable(text: str) -> Markup:
    """A cell's text, which a narrow column may break after a slash."""
    return escape(shortened(text, 400)).replace("/", Markup("/<wbr>"))
