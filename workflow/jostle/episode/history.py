"""The earlier steps that a policy with `history` is shown."""

from collections import deque
from typing import Any

from jostle.episode.observation import Observation
from jostle.episode.schedule import Schedule
from jostle.episode.windows import TransformWindow
from jostle.policies.wiring.wiring import Wiring


class History:
    """One episode's last observations, as perturbed. Only those that a call will show are kept."""

    def __init__(self, schedule: Schedule, wiring: Wiring) -> None:
        self.length = (wiring.keys.history or 1) - 1
        """How many steps before the current one the policy is shown."""
        self.steps: deque[dict[str, Any]] = deque(maxlen=self.length)
        self._in_force: deque[list[TransformWindow]] = deque(maxlen=self.length)
        self._schedule = schedule
        self._wiring = wiring

    def keep(self, observation: Observation) -> None:
        self.steps.append(observation.kept(self._wiring.fields))
        windows = (window for each in self._schedule.on_fields.values() for window in each)
        self._in_force.append([each for each in windows if each.opened and not each.closed])

    def keep_unseen(self, step: int) -> None:
        """Keep a step within a chunk."""
        observation = Observation(self._schedule, step, is_shown=False)
        self.keep(observation)
        observation.end_step()

    def meet_the_policy(self) -> None:
        """Tell the receipts that the policy is shown the kept steps."""
        for windows in self._in_force:
            for window in windows:
                window.met_the_policy = True
