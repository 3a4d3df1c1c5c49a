import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.camera._moves import CameraMove
from jostle.effects.ranges import Range
from jostle.effects.rotations import Z, turn
from jostle.effects.targets import MAIN_CAMERA
from jostle.scenes.scene import Array


class CameraOrbit(CameraMove):
    """Swings a camera around the point that it looks at (C2)."""

    arguments = {
        "degrees": Number(
            "the size of both angles, with drawn signs", minimum=0, maximum=180, default=None
        ),
        "azimuth": Number("degrees anticlockwise from above; drawn within ±10", default=None),
        "elevation": Number("degrees upwards; drawn within ±10", default=None),
        "factor": Number(
            "multiplies the distance; drawn from 0.9 to 1.1, or 1 with `degrees`",
            above=0,
            default=None,
        ),
    }
    level = "degrees"
    identity = {"degrees": 0}
    words = (
        "{target:the camera} swung {degrees}° around the workspace",
        "{target:the camera} swung around the workspace",
    )
    ranges = (Range(10, on=MAIN_CAMERA),)

    def prepare(self) -> None:
        self.draw_angles(("azimuth", "elevation"), widest=10)
        if self.args["factor"] is None:
            self.drawn["factor"] = self.rng.uniform(0.9, 1.1) if self.args["degrees"] is None else 1
        self.move = self.args | self.drawn

    def is_identity(self) -> bool:
        return [self.move[name] for name in ("azimuth", "elevation", "factor")] == [0, 0, 1]

    def moved(self, pose: Array) -> Array:
        pivot, level = self.pivot(pose), np.cross(Z, pose[:3, 0])
        length = np.linalg.norm(level)
        # A camera that looks straight down tips about its own left.
        left = level / length if length > 1e-6 else pose[:3, 1]
        swing = turn(Z, self.move["azimuth"], pivot) @ turn(left, self.move["elevation"], pivot)
        return swing @ self.approach(pose, self.move["factor"])
