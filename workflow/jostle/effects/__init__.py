"""A class per effect. The names here are public: users write their own effects with them."""

from jostle.effects.arguments import Number, Switch, Text, Vector
from jostle.effects.effect import (
    ActionTransform,
    Moment,
    ObservationTransform,
    PictureTransform,
    WorldEffect,
)

__all__ = [
    "ActionTransform",
    "Moment",
    "Number",
    "ObservationTransform",
    "PictureTransform",
    "Switch",
    "Text",
    "Vector",
    "WorldEffect",
]
