"""A class per effect. The names here are public: users write their own effects with them."""

from jostle.effects.arguments import Number, Switch, Text, Vector
from jostle.effects.effect import (
    ActionTransform,
    Moment,
    ObservationTransform,
    PictureTransform,
    WorldEffect,
)
from jostle.effects.ranges import REACH, SECONDS, SPREAD, Range, Unit
from jostle.effects.targets import Targets

__all__ = [
    "REACH",
    "SECONDS",
    "SPREAD",
    "ActionTransform",
    "Moment",
    "Number",
    "ObservationTransform",
    "PictureTransform",
    "Range",
    "Switch",
    "Targets",
    "Text",
    "Unit",
    "Vector",
    "WorldEffect",
]
