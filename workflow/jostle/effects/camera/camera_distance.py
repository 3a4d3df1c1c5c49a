from jostle.effects.arguments import Number
from jostle.effects.camera._moves import CameraMove
from jostle.effects.ranges import both_ways
from jostle.effects.targets import MAIN_CAMERA
from jostle.scenes.scene import Array


class CameraDistance(CameraMove):
    """Moves a camera along its line of sight (C1)."""

    arguments = {
        "factor": Number(
            "multiplies the distance to the workspace", above=0, default={"uniform": [0.85, 1]}
        )
    }
    level = "factor"
    identity = {"factor": 1}
    words = ("{target:the camera} at {factor:%} of its distance",)
    ranges = both_ways(0.9, 1.1, on=MAIN_CAMERA)

    def moved(self, pose: Array) -> Array:
        return self.approach(pose, self.args["factor"])
