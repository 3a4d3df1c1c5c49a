"""The objects of the tabletop tasks. It needs no simulator."""

from typing import NamedTuple

RED, BLUE, YELLOW = (0.7, 0.03, 0.03), (0.03, 0.1, 0.7), (0.8, 0.65, 0.03)
GREEN, PURPLE, ORANGE = (0.03, 0.5, 0.06), (0.35, 0.04, 0.6), (0.85, 0.22, 0.02)
STEEL = (0.2, 0.21, 0.23)


class Thing(NamedTuple):
    kind: str
    half_size: tuple[float, float, float]
    """Half-extents in metres. The long side lies along x."""
    color: tuple[float, float, float]
    mass: float | None
    """The mass in kg, or None for a fixed object."""


THINGS = {
    "brick": Thing("box", (0.032, 0.017, 0.016), RED, 0.08),
    "can": Thing("cylinder", (0.022, 0.022, 0.028), BLUE, 0.12),
    "sponge": Thing("box", (0.036, 0.022, 0.014), YELLOW, 0.03),
    "block": Thing("box", (0.028, 0.019, 0.019), RED, 0.1),
    "mat": Thing("cylinder", (0.05, 0.05, 0.002), GREEN, None),
    "baton": Thing("box", (0.09, 0.014, 0.014), PURPLE, 0.08),
    "pot": Thing("cylinder", (0.065, 0.065, 0.035), STEEL, 0.6),
}
HANDLE = Thing("box", (0.035, 0.012, 0.008), ORANGE, None)
HANDLE_OFFSET = (0.098, 0.0, 0.02)
"""The offset of one handle from the pot's centre. The other handle is opposite."""
