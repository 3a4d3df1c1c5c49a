"""The report's figures: each is saved as a PDF, and the page embeds those that it shows."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from jostle.report.attachments import embedded
from jostle.report.comparisons import Forest
from jostle.report.conditions import Conditions
from jostle.report.curve_figure import draw_each_sweep, sweeps_of
from jostle.report.drawing.shapes import Drawing
from jostle.report.drawing.svg import as_svg
from jostle.report.evidence import Evidence
from jostle.report.forest_figure import draw_forest
from jostle.report.labels import Record
from jostle.report.training_figure import draw_training

MOST_SWEEPS = 12
MOST_FITS = 6


def save_forests(run: Evidence, forests: Iterable[Forest], folder: Path) -> None:
    """Save the forest plots as PDFs. The page draws them again in HTML, to fit any screen."""
    for forest in forests:
        if forest.rows:
            against = "clean" if forest.reference == "Clean" else run.compare["baseline"]
            _save(draw_forest(forest, against), folder / "figures" / f"{forest.table.name}.pdf")


def sweep_figures(run: Evidence, conditions: Conditions, folder: Path) -> Iterator[Record]:
    charts = zip(draw_each_sweep(run.curves), sweeps_of(run.curves).values(), strict=True)
    for number, ((title, chart), curves) in enumerate(islice(charts, MOST_SWEEPS), 1):
        stem = "-".join(["curve", str(number), *re.findall(r"[A-Za-z0-9]+", title[:40])])
        _save(chart, folder / (pdf := f"figures/{stem}.pdf"))
        svg = as_svg(chart, f"The curves of {title}")
        yield {"svg": svg, "pdf": pdf, "words": conditions.of_sweep(curves[0])}


def training_figures(run: Evidence, folder: Path) -> Iterator[Record]:
    for number, each in enumerate(run.training.get("runs", [])[:MOST_SWEEPS], 1):
        _save(sheet := draw_training(each), folder / (pdf := f"figures/training-{number}.pdf"))
        svg = as_svg(sheet, f"The checkpoints of {each['run']}")
        yield {"svg": svg, "pdf": pdf, "summary": each["summary"]}


def _save(drawing: Drawing, path: Path) -> None:
    # Imported here, since a study with nothing to draw needn't wait for matplotlib.
    from jostle.report.drawing.saving import save_drawing

    save_drawing(drawing, path)


def sensitivity_figures(run: Evidence) -> Iterator[Record]:
    """The fits whose factors matter most, each with its figure."""

    def weight(fit: Record) -> float:
        return float(sum(f["importance"] for f in fit["document"]["factors"] if f["matters"]))

    fitted = [fit for fit in run.fits if fit["document"]]
    for fit in sorted(fitted, key=weight, reverse=True)[:MOST_FITS]:
        assert run.folder
        figure = run.folder.absolute() / "sensitivity" / fit["figure"]
        yield fit | {"source": embedded(figure), "pdf": figure.with_suffix(".pdf")}
