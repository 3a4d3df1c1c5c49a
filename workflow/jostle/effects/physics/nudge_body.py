from collections.abc import Iterator
from typing import Any

from jostle.effects.arguments import Number
from jostle.effects.physics._bodies import Moving, check_movable
from jostle.scenes.scene import Array


class NudgeBody(Moving):
    """Moves a body once in the table's plane, in a drawn direction."""

    arguments = {"distance": Number("how far, in metres", minimum=0)}
    level = "distance"
    identity = {"distance": 0}

    def delta(self) -> Array:
        return float(self.args["distance"]) * self.draw_heading()

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        return check_movable(target, traits, [(1, 0, 0), (0, 1, 0)])
