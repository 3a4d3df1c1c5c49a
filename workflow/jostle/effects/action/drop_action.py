from typing import Any

from jostle.effects.effect import ActionTransform
from jostle.effects.history import Hold
from jostle.scenes.scene import Array


class DropAction(Hold, ActionTransform):
    """Loses the action, so the last one that got through is held."""

    def before_start(self, first: Any) -> Array:
        return self.scene.idle_action()
