from jostle.effects.arguments import Number
from jostle.effects.effect import ActionTransform, Moment
from jostle.scenes.scene import Array


class ActionNoise(ActionTransform):
    """Adds fresh Gaussian noise to every value of the action."""

    arguments = {"std": Number("in the action's own units", minimum=0)}
    level = "std"
    identity = {"std": 0}

    def transform(self, value: Array, moment: Moment) -> Array:
        return value + moment.rng().normal(0, self.args["std"], value.shape)
