# my_effects.py
import numpy as np

from jostle.effects import ActionTransform, Number


class Deadband(ActionTransform):
    """The motors ignore small commands."""

    arguments = {"width": Number("commands below this become 0", minimum=0)}
    level = "width"
    identity = {"width": 0}

    def transform(self, value, moment):
        return np.where(np.abs(value) < self.args["width"], 0, value)
