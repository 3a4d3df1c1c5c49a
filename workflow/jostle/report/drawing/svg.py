"""A drawing as SVG. Inside the page, its ink and paper follow the theme."""

from collections.abc import Sequence

from markupsafe import Markup, escape

from jostle.report.drawing.shapes import GREY, INK, PAPER, RULE, Area, Drawing, Line, Point, Text

_THEMED = {INK: "var(--ink)", GREY: "var(--quiet)", RULE: "var(--rule)", PAPER: "var(--paper)"}
_ANCHORS = {0: "start", 0.5: "middle", 1: "end"}


def as_svg(drawing: Drawing, description: str) -> Markup:
    opening = Markup('<svg viewBox="0 0 {:g} {:g}" role="img" aria-label="{}">')
    content = "".join(map(_element, drawing.shapes)) + "</svg>"
    return opening.format(drawing.width, drawing.height, description) + Markup(content)


def _element(shape: Line | Area | Text | Drawing) -> str:
    if isinstance(shape, Drawing):
        content = "".join(map(_element, shape.shapes))
        return f'<g transform="translate({shape.x:g} {shape.y:g})">{content}</g>'
    color = _THEMED.get(shape.color, shape.color)
    if isinstance(shape, Line):
        dashes = " ".join(map(str, shape.dashes)) or "none"
        return (
            f'<polyline points="{_points(shape.points)}" fill="none" stroke="{color}" '
            f'stroke-width="{shape.width:g}" stroke-dasharray="{dashes}"/>'
        )
    if isinstance(shape, Area):
        corners = _points(shape.points)
        return f'<polygon points="{corners}" fill="{color}" opacity="{shape.opacity}"/>'
    return (
        f'<text x="{shape.x:.1f}" y="{shape.y:.1f}" fill="{color}" font-size="{shape.size:g}" '
        f'text-anchor="{_ANCHORS[shape.anchor]}">{escape(shape.text)}</text>'
    )


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
