from jostle.effects.arguments import Number
from jostle.effects.physics._bodies import Moving
from jostle.effects.ranges import Range
from jostle.effects.targets import OBJECTS
from jostle.scenes.scene import Array


class NudgeBody(Moving):
    """Moves a body once in a drawn direction: a horizontal one, as far as its joints allow."""

    arguments = {"distance": Number("how far, in metres", minimum=0)}
    level = "distance"
    identity = {"distance": 0}
    words = ("{target} moved by {distance} m",)
    ranges = (Range(0.03, on=OBJECTS, after=0.5),)

    def delta(self, body: str) -> Array:
        return float(self.args["distance"]) * self.draw_direction(self.bodies.axes(body))
