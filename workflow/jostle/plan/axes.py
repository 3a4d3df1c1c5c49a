"""A hunt's axes: the perturbations that it may try, each with a ladder of levels."""

from dataclasses import dataclass

from jostle.episode.perturbation import Perturbation


@dataclass(frozen=True)
class HuntAxis:
    """One thing that a hunt can do to a scene, more or less harshly."""

    name: str
    ladder: tuple[Perturbation, ...]
    """From the mildest rung that does something to the harsh end. On or off has one rung."""
    parts: tuple[str, ...] = ()
    """The axes that this one splits into, if it acts on a group of targets such as two fingers."""
    rivals: tuple[str, ...] = ()
    """The axes that can't be applied with it. It is among the rivals of each of them."""


@dataclass(frozen=True)
class LeftOut:
    """An axis that a hunt can't try on a scene."""

    name: str
    reason: str
