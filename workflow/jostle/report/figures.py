"""The report's figures: each is saved as a PDF, and the page embeds those that it shows."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from jostle.report.comparisons import Forest
from jostle.report.curve_figure import draw_each_sweep
from jostle.report.drawing.shapes import Drawing
from jostle.report.drawing.svg import as_svg
from jostle.report.forest_figure import draw_forest
from jostle.report.labels import Record
from jostle.report.run_folder import RunFolder

MOST_SWEEPS = 12
MOST_FITS = 6
_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".mp4": "video/mp4"}


def embedded(path: Path) -> str:
    return _data_url(_MEDIA_TYPES[path.suffix], path.read_bytes())


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def save_forests(run: RunFolder, forests: Iterable[Forest]) -> None:
    """Save the forest plots as PDFs. The page draws them again in HTML, to fit any screen."""
    for forest in forests:
        if forest.rows:
            against = "clean" if forest.reference == "Clean" else run.compare["baseline"]
            _save(draw_forest(forest, against), run.path / "figures" / f"{forest.table.name}.pdf")


def sweep_figures(run: RunFolder) -> Iterator[Record]:
    for number, (title, chart) in enumerate(islice(draw_each_sweep(run.curves), MOST_SWEEPS), 1):
        stem = "-".join(["curve", str(number), *re.findall(r"[A-Za-z0-9]+", title[:40])])
        _save(chart, run.path / "figures" / f"{stem}.pdf")
        yield {"svg": as_svg(chart, f"The curves of {title}"), "pdf": f"figures/{stem}.pdf"}


def _save(drawing: Drawing, path: Path) -> None:
    # Imported here, since a study with nothing to draw needn't wait for matplotlib.
    from jostle.report.drawing.saving import save_drawing

    save_drawing(drawing, path)


def sensitivity_figures(run: RunFolder) -> Iterator[Record]:
    """The page's sensitivity figures: those of the fits whose factors matter most."""

    def weight(fit: Record) -> float:
        return float(sum(f["importance"] for f in fit["document"]["factors"] if f["matters"]))

    fitted = [fit for fit in run.fits if fit["document"]]
    for fit in sorted(fitted, key=weight, reverse=True)[:MOST_FITS]:
        figure = Path("sensitivity", fit["figure"])
        yield {
            "summary": fit["document"]["summary"],
            "source": embedded(run.path / figure),
            "pdf": figure.with_suffix(".pdf").as_posix(),
        }
