"""A drawing's shapes and colours. Lengths are in points, from the top left."""

import colorsys
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

Point = tuple[float, float]

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness:
# blue, vermilion, green, purple, orange, sky blue, black.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
INK, GREY, RULE, PAPER = COLORS[-1], "#6B6B6B", "#E6E6E6", "#FFFFFF"
LETTER_WIDTH = 0.6
"""A generous guess at a letter's width, as a share of its size. The page's font isn't known."""


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    color: str = INK
    width: float = 1
    dashes: Sequence[float] = ()


@dataclass(frozen=True)
class Area:
    points: Sequence[Point]
    color: str
    opacity: float = 1


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    """The baseline."""
    text: str
    color: str = INK
    size: float = 9
    anchor: float = 0
    """Where along the text `x` lies: 0, 0.5 or 1."""


@dataclass
class Drawing:
    """Shapes, the last on top. A drawing inside another has its corner at `x` and `y`."""

    width: float = 0
    height: float = 0
    shapes: list["Line | Area | Text | Drawing"] = field(default_factory=list)
    x: float = 0
    y: float = 0

    def add(self, *shapes: "Line | Area | Text | Drawing") -> None:
        self.shapes += shapes

    def flat(self, x: float = 0, y: float = 0) -> Iterator[tuple[float, float, Line | Area | Text]]:
        """Every shape, after the corner from which it is measured."""
        for shape in self.shapes:
            if isinstance(shape, Drawing):
                yield from shape.flat(x + shape.x, y + shape.y)
            else:
                yield x, y, shape

    @property
    def texts(self) -> list[str]:
        return [shape.text for _, _, shape in self.flat() if isinstance(shape, Text)]


def palette(count: int) -> Sequence[str]:
    """That many different colours. Beyond Okabe and Ito's, neighbours differ in lightness too."""
    if count <= len(COLORS):
        return COLORS
    shades = (
        colorsys.hls_to_rgb(0.57 + place / count, (0.36, 0.58)[place % 2], 0.7)
        for place in range(count)
    )
    return ["#" + bytes(round(255 * part) for part in shade).hex() for shade in shades]


def polygon(center: Point, radii: Sequence[float], turn: float = 0) -> list[Point]:
    """Corners at these distances, evenly around the centre. `turn` is the first one's angle."""
    angles = (math.tau * (turn + place / len(radii)) for place in range(len(radii)))
    return [
        (center[0] + radius * math.sin(angle), center[1] - radius * math.cos(angle))
        for radius, angle in zip(radii, angles, strict=True)
    ]


def tiled(drawings: Sequence[Drawing], columns: int) -> Drawing:
    sheet = Drawing(columns * max(each.width for each in drawings))
    for first in range(0, len(drawings), columns):
        row = drawings[first : first + columns]
        for column, each in enumerate(row):
            sheet.add(Drawing(shapes=[each], x=column * sheet.width / columns, y=sheet.height))
        sheet.height += max(each.height for each in row)
    return sheet
