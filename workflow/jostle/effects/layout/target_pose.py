from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.effect import WorldEffect
from jostle.effects.layout._boxes import TOUCH, is_over, overlaps
from jostle.effects.ranges import Range
from jostle.effects.rotations import Z, turn
from jostle.errors import JostleError
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.layout import Layout

ATTEMPTS = 500


class TargetPose(WorldEffect):
    """Shifts the task's objects over the table, and turns them about the vertical (O2)."""

    arguments = {
        "std": Number("of the shift along x and along y, in metres", minimum=0, default=0.02),
        "degrees": Number("the largest turn", minimum=0, maximum=180, default=15),
    }
    level = "std"
    needs = (Layout,)
    target_kinds = ("object",)
    target_required = False
    words = ("{target:the objects} shifted by about {std} m and turned by up to {degrees}°",)
    ranges = (Range(0.03),)

    def default_targets(self) -> list[str]:
        return self.scene.part(Layout).objects()

    def prepare(self) -> None:
        self.layout = self.scene.part(Layout)

    def is_identity(self) -> bool:
        return not (self.args["std"] or self.args["degrees"])

    def measure(self) -> dict[str, Any]:
        poses = {name: self.layout.pose(name) for name in self.layout.objects()}
        return {
            name: {"position": pose[:3, 3], "rotation": pose[:3, :3]}
            for name, pose in poses.items()
        }

    def apply(self) -> None:
        if self.is_identity():
            return
        for pile in self._piles():
            if set(pile) & set(self.targets):
                self._move(pile)

    def _piles(self) -> list[list[str]]:
        """Groups of objects whose boxes touch. Each moves as one, so a lid stays on its pot."""
        piles: list[list[str]] = []
        for name in self.layout.objects():
            box = self.layout.bounds(name)
            met = [
                pile
                for pile in piles
                if overlaps(box, list(map(self.layout.bounds, pile)), TOUCH).any()
            ]
            piles = [pile for pile in piles if pile not in met]
            piles.append([*(other for pile in met for other in pile), name])
        return piles

    def _move(self, pile: list[str]) -> None:
        layout, table = self.layout, self.layout.table()
        others = [name for name in layout.objects() + layout.props() if name not in pile]
        solids = layout.obstacles() + list(map(layout.bounds, others))
        if any(overlaps(layout.bounds(name), solids).any() for name in pile):
            return  # It is held, or within a fixture, where boxes can't tell a free place.
        poses = {name: layout.pose(name) for name in pile}
        on_table = [name for name in pile if is_over(layout.bounds(name), table)]
        centre = np.mean([pose[:3, 3] for pose in poses.values()], axis=0)
        was_at_goal = self.scene.at_goal()
        for _ in range(ATTEMPTS):
            x, y = self.rng.normal(0, self.args["std"], 2)
            yaw = self.rng.uniform(-self.args["degrees"], self.args["degrees"])
            motion = turn(Z, yaw, centre)
            motion[:2, 3] += x, y
            for name, pose in poses.items():
                layout.set_pose(name, motion @ pose)
            if (
                all(is_over(layout.bounds(name), table) for name in on_table)
                and not any(overlaps(layout.bounds(name), solids).any() for name in pile)
                and (was_at_goal or not self.scene.at_goal())
            ):
                for part, value in {"x": x, "y": y, "yaw": yaw}.items():
                    self.drawn[f"{pile[0]}.{part}"] = float(value)
                return
        raise JostleError(
            f"target_pose found no free place on the table for '{pile[0]}' in {ATTEMPTS} draws. "
            "Lower its `std`."
        )

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if not capabilities.offers.get("object"):
            yield "the task has no loose object to move."
