from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.arguments import XYZ, Vector
from jostle.effects.physics._bodies import Forcing, listed
from jostle.effects.ranges import Range, Unit
from jostle.effects.targets import BASES
from jostle.effects.words import amount, named
from jostle.scenes.mobility import is_across
from jostle.scenes.scene import Array

GRAVITY = 9.81
WEIGHT = Unit("{} × the robot's weight", lambda share, _, body: share * GRAVITY * body["carries"])


class ApplyForce(Forcing):
    """Applies a constant force and torque to a body, until another apply_force replaces them."""

    arguments = {
        "wrench": Vector(
            "force in N and torque in N·m, in the world's frame",
            names=("fx", "fy", "fz", "tx", "ty", "tz"),
        )
    }
    identity = {"wrench": [0] * 6}
    words = ("a steady wrench of {wrench} on {target}",)
    ranges = (Range([0, 0.3, 0, 0, 0, 0], WEIGHT, key="wrench", on=BASES),)

    def measure(self) -> dict[str, Array]:
        return {body: self.bodies.wrench(body) for body in self.targets}

    def apply(self) -> None:
        for body in self.targets:
            self.bodies.set_wrench(body, np.array(self.args["wrench"]))

    @classmethod
    def in_words(cls, targets: list[str], args: dict[str, Any]) -> str:
        wrench = args.get("wrench")
        acting = np.flatnonzero(wrench if isinstance(wrench, list) else [])
        if len(acting) != 1:
            return super().in_words(targets, args)
        is_torque, axis = divmod(int(acting[0]), 3)
        what = "torque of {} N·m about" if is_torque else "force of {} N along"
        size = amount(args["wrench"][acting[0]])
        return f"a steady {what.format(size)} {XYZ[axis]} on {named(targets)}"

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        travels, turns = (traits.get(trait, np.eye(3)) for trait in ("travels", "turns"))
        wrench = args["wrench"]
        if not traits["dynamic"]:
            yield from super().check_target(target, traits, args)
        elif any(wrench) and is_across(wrench[:3], travels) and is_across(wrench[3:], turns):
            yield (
                f"the joints of '{target}' would take up all of this wrench. It can move along "
                f"{listed(travels) or 'nothing'}, and turn about {listed(turns) or 'nothing'}."
            )

    @classmethod
    def why_endless(cls, args: dict[str, Any]) -> str | None:
        return "it assigns its wrench, so undoing it would clobber any other on that body"
