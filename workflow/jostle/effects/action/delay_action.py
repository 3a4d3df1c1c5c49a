from typing import Any

from jostle.effects.effect import ActionTransform
from jostle.effects.history import Delay
from jostle.scenes.scene import Array


class DelayAction(Delay, ActionTransform):
    """Delays each action by some steps. The robot holds still until the first one arrives."""

    def before_start(self, first: Any) -> Array:
        return self.scene.idle_action()
