from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.arguments import Number, Vector
from jostle.effects.physics._bodies import Forcing
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import Array


class PushBody(Forcing):
    """Gives a body a single impulse. The receipt shows the body's momentum before and after."""

    arguments = {
        "impulse": Number("the change of momentum, in N·s", minimum=0),
        "direction": Vector("of any length; drawn in the table's plane if absent", default=None),
    }
    level = "impulse"
    identity = {"impulse": 0}

    def measure(self) -> dict[str, Array]:
        return {body: self.bodies.mass(body) * self.bodies.velocity(body) for body in self.targets}

    def apply(self) -> None:
        direction = np.array(self.args["direction"] or self.draw_heading())
        for body in self.targets:
            self.bodies.push(body, self.args["impulse"] * direction / np.linalg.norm(direction))

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if args["direction"] == [0, 0, 0]:
            yield "its `direction` is [0, 0, 0], which points nowhere."
