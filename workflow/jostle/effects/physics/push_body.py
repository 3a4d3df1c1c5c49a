from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from jostle.effects.arguments import Number, Vector
from jostle.effects.physics._bodies import Forcing, listed
from jostle.effects.ranges import Range, Unit
from jostle.effects.targets import BASES, OBJECTS
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.mobility import is_across
from jostle.scenes.scene import Array

SPEED = Unit("{} m/s × the mass that it moves", lambda speed, _, body: speed * body["carries"])


class PushBody(Forcing):
    """Gives a body a single impulse. The receipt shows the body's momentum before and after."""

    arguments = {
        "impulse": Number("the change of momentum, in N·s", minimum=0),
        "direction": Vector(
            "of any length; if absent, drawn among the horizontal ones that the body can move in",
            default=None,
        ),
    }
    level = "impulse"
    identity = {"impulse": 0}
    words = ("a push of {impulse} N·s on {target}",)
    ranges = (
        Range(4, SPEED, on=BASES, after=1),
        Range(
            0.5, SPEED, on=replace(OBJECTS, words="each loose object", grouped="apart"), after=0.5
        ),
    )
    instant = True

    def measure(self) -> dict[str, Array]:
        return {body: self.bodies.mass(body) * self.bodies.velocity(body) for body in self.targets}

    def apply(self) -> None:
        for body in self.targets:
            given = self.args["direction"]
            direction = np.array(given or self.draw_direction(self.bodies.jacobian(body)[:3].T))
            if direction.any():  # Zero in a posture that locks the body.
                self.bodies.push(body, self.args["impulse"] * direction / np.linalg.norm(direction))

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        travels, direction = traits.get("travels", np.eye(3)), args["direction"]
        if not traits["dynamic"]:
            yield from super().check_target(target, traits, args)
        elif not len(travels):
            yield (
                f"'{target}' can only turn about its centre of mass, where a push acts. Give it a "
                "torque with apply_force."
            )
        elif direction and any(direction) and is_across(direction, travels):
            yield (
                f"'{target}' can only move along {listed(travels)}, so its joints would take up "
                "all of a push in this `direction`."
            )

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if args["direction"] == [0, 0, 0]:
            yield "its `direction` is [0, 0, 0], which points nowhere."
