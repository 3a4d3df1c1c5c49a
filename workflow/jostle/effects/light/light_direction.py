from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.light._lighting import Lighting
from jostle.effects.ranges import Range
from jostle.scenes.capabilities import Capabilities

ZENITHS = (8, 82)
SIDE_ZENITHS = (68, 82)
SIDE_LIGHT_RATE = 0.35


class LightDirection(Lighting):
    """Makes the directional lights shine down from another part of the sky (L2)."""

    arguments = {
        "zenith": Number(
            "degrees from overhead; drawn from 68 to 82 35% of the time, else from 8 to 82",
            minimum=0,
            maximum=90,
            default=None,
        ),
        "azimuth": Number(
            "where the light comes from, in degrees from the x axis towards y",
            default={"uniform": [0, 360]},
        ),
    }
    quantity = "direction"
    words = ("light from {zenith}° off the vertical", "light from another direction")
    ranges = (Range(70, key="zenith"),)

    def prepare(self) -> None:
        if self.args["zenith"] is None:
            side = self.rng.random() < SIDE_LIGHT_RATE
            self.drawn["zenith"] = self.rng.uniform(*(SIDE_ZENITHS if side else ZENITHS))

    def apply(self) -> None:
        angles = self.args | self.drawn
        zenith, azimuth = np.radians([angles["zenith"], angles["azimuth"]])
        source = np.sin(zenith) * np.array([np.cos(azimuth), np.sin(azimuth)])
        for name in self.lights():
            self.set(name, -np.append(source, np.cos(zenith)))

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if not any(light["turns"] for light in capabilities.offers.get("light", {}).values()):
            yield "the scene has no directional light to turn."
