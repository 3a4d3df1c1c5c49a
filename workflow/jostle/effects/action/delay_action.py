from typing import Any

from jostle.effects.effect import ActionTransform
from jostle.effects.history import Delay
from jostle.scenes.scene import Array


class DelayAction(Delay, ActionTransform):
    """Carries out the action of some steps ago. Until there is one, the robot stays as it is."""

    def before_start(self, first: Any) -> Array:
        return self.scene.idle_action()
