from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.arguments import Vector
from jostle.effects.physics._bodies import Moving, listed
from jostle.scenes.scene import Array


class DisplaceBody(Moving):
    """Moves a body once, by a fixed offset."""

    arguments = {"delta": Vector("the offset in metres, in the world's frame")}
    identity = {"delta": [0, 0, 0]}
    words = ("{target} moved by {delta} m",)

    def delta(self, body: str) -> Array:
        return np.array(self.args["delta"])

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        yield from super().check_target(target, traits, args)
        axes = np.array(traits["axes"])
        if len(axes) and not np.allclose(axes @ args["delta"] @ axes, args["delta"], atol=1e-9):
            yield f"'{target}' can only be moved along {listed(axes)}."
