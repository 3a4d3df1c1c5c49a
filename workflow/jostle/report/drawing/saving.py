"""A drawing as a PDF, PNG or SVG file, by way of matplotlib."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.transforms import Affine2D

from jostle.report.drawing.shapes import Area, Drawing, Line
from jostle.report.style import figure_style, save_figure

_POINTS_PER_INCH = 72


def save_drawing(drawing: Drawing, path: Path) -> None:
    width, height = drawing.width, drawing.height
    with figure_style():
        # No axes: laying those out is most of what a figure costs.
        figure = Figure((width / _POINTS_PER_INCH, height / _POINTS_PER_INCH))
        figure.set_layout_engine("none")
        to_page = Affine2D().scale(1 / width, -1 / height).translate(0, 1) + figure.transFigure
        for order, (left, top, shape) in enumerate(drawing.flat()):
            if isinstance(shape, Line | Area):
                points = [(left + x, top + y) for x, y in shape.points]
            if isinstance(shape, Line):
                xs, ys = zip(*points, strict=True)
                dashes = [length / shape.width for length in shape.dashes]
                artist = figure.add_artist(
                    Line2D(xs, ys, color=shape.color, lw=shape.width, dashes=dashes)
                )
            elif isinstance(shape, Area):
                artist = figure.add_artist(
                    Polygon(points, color=shape.color, alpha=shape.opacity, lw=0)
                )
            else:
                artist = figure.text(
                    *(left + shape.x, top + shape.y, shape.text),
                    color=shape.color,
                    size=shape.size,
                    ha=("left", "center", "right")[round(2 * shape.anchor)],
                )
            artist.set(transform=to_page, zorder=order)
    save_figure(figure, path)
