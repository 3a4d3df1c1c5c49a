from typing import Any

from jostle.effects.effect import ActionTransform
from jostle.effects.history import Hold
from jostle.scenes.scene import Array


class DropAction(Hold, ActionTransform):
    """Drops the policy's action, and repeats the last one that reached the robot."""

    def before_start(self, first: Any) -> Array:
        return self.scene.idle_action()
