from jostle.effects.arguments import Number
from jostle.effects.camera._moves import CameraMove
from jostle.effects.ranges import Range
from jostle.effects.rotations import X, Y, Z, turn
from jostle.effects.targets import Targets
from jostle.scenes.scene import Array

ANGLES = ("yaw", "pitch", "roll")


class CameraRotation(CameraMove):
    """Turns a camera about its own axes, without moving it (C3)."""

    arguments = {
        "degrees": Number(
            "the size of all three angles, with drawn signs", minimum=0, maximum=180, default=None
        ),
        "yaw": Number("degrees to the left; drawn within ±5", default=None),
        "pitch": Number("degrees downwards; drawn within ±5", default=None),
        "roll": Number("degrees clockwise, seen from behind; drawn within ±5", default=None),
    }
    level = "degrees"
    identity = {"degrees": 0}
    words = ("{target:the camera} turned by {degrees}°", "{target:the camera} turned")
    ranges = (Range(3, on=Targets("camera", "each camera", grouped="apart")),)

    def prepare(self) -> None:
        self.draw_angles(ANGLES, widest=5)
        self.angles = [(self.args | self.drawn)[name] for name in ANGLES]

    def is_identity(self) -> bool:
        return not any(self.angles)

    def moved(self, pose: Array) -> Array:
        yaw, pitch, roll = self.angles
        return pose @ turn(Z, yaw) @ turn(Y, pitch) @ turn(X, roll)
