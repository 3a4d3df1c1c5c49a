from typing import Any

import numpy as np

from jostle.effects.arguments import Vector
from jostle.effects.physics._bodies import Forcing
from jostle.scenes.scene import Array


class ApplyForce(Forcing):
    """Applies a constant force and torque to a body, until another apply_force replaces them."""

    arguments = {
        "wrench": Vector(
            "force in N and torque in N·m, in the world's frame",
            names=("fx", "fy", "fz", "tx", "ty", "tz"),
        )
    }
    identity = {"wrench": [0] * 6}

    def measure(self) -> dict[str, Array]:
        return {body: self.bodies.wrench(body) for body in self.targets}

    def apply(self) -> None:
        for body in self.targets:
            self.bodies.set_wrench(body, np.array(self.args["wrench"]))

    @classmethod
    def why_endless(cls, args: dict[str, Any]) -> str | None:
        return "it assigns its wrench, so undoing it would clobber any other on that body"
