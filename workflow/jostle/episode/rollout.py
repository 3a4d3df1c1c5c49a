"""A scene under its perturbations, with reset and step. Whoever drives it supplies the actions."""

from collections.abc import Sequence
from contextlib import ExitStack

from jostle.episode.meter import Measuring, Meter
from jostle.episode.observation import Observation, keep_history
from jostle.episode.perturbation import Perturbation
from jostle.episode.readings import POLICY_ERROR, TERMINATED, TIMED_OUT
from jostle.episode.record import Record, Trajectory, plain
from jostle.episode.schedule import Schedule, changes_the_world
from jostle.episode.windows import Window
from jostle.errors import JostleError
from jostle.hashing import digest
from jostle.scenes.scene import OUTCOME, Array, Scene, Start, as_success

REVISION = 1
"""Part of every episode's identity: raise it when the same actions can give another result."""


class Rollout:
    """One episode of a scene: a study's, a replay's or a training loop's.

    After `reset`, and until `is_over`, call `observe` or `skip_observation` and then `step`.
    `close` takes the perturbations' changes out of the scene. Seeding the global random
    generators is left to the caller, since a training loop owns them.

    `max_steps` replaces the scene's limit. `keeps_trajectory=False` saves the memory and the time
    of the record's actions and digests. With `measuring`, the record also has readings.
    """

    def __init__(
        self,
        scene: Scene,
        perturbations: Sequence[Perturbation],
        max_steps: int | None = None,
        keeps_trajectory: bool = True,
        measuring: Measuring | None = None,
    ) -> None:
        self.scene = scene
        self.perturbations = perturbations
        self.steps = 0
        """The number of steps taken, which is also the index of the current step."""
        self.success = False
        """Whether the last step solved the task."""
        self.is_over = False
        self._max_steps = max_steps or 0
        self._ends_at_success = scene.settings.success_at == "first"
        self._trajectory = Trajectory() if keeps_trajectory else None
        self._measuring = measuring
        self._meter: Meter | None = None
        self._ending: str | None = None
        self._start_digest: str | None = None
        self._undo = ExitStack()

    @property
    def windows(self) -> list[Window]:
        """A window for each perturbation. There are none until the scene has been reset."""
        return self.schedule.windows if hasattr(self, "schedule") else []

    def reset(self, start: Start) -> None:
        """Reset the scene, and fire what is due on step 0. A rollout is reset only once."""
        scene = self.scene
        scene.reset(start)
        self._start_digest = digest(scene.state())
        if self._ends_at_success and as_success(scene.at_goal(), "The backend's `at_goal()`"):
            raise JostleError(
                "the episode starts at its goal. Change the scenario's params, or give the scene "
                "`success_at: end`."
            )
        if any(map(changes_the_world, self.perturbations)):
            for part in scene.parts:
                part.remember()
                self._undo.callback(part.restore)
        self._max_steps = self._max_steps or scene.max_steps
        self.schedule = Schedule(scene, self.perturbations, start.seed, self._max_steps)
        self.schedule.begin_step(0)
        if self._measuring and self._trajectory:
            self._meter = Meter(scene, self._measuring, self._trajectory.actions)

    def observe(self) -> Observation:
        """The current step's observation, as perturbed. Call its `end_step` once it is read."""
        return Observation(self.schedule, self.steps)

    def skip_observation(self) -> None:
        """Pass a step on which nobody looks, such as one inside a chunk of actions."""
        keep_history(self.schedule, self.steps)

    def step(self, action: Array) -> None:
        """Carry out the action, as perturbed, and fire what is due on the next step."""
        scene, schedule, trajectory = self.scene, self.schedule, self._trajectory
        if trajectory:
            trajectory.actions.append(action.tobytes())
        success, ended = scene.step(schedule.transform_action(action, self.steps))
        if trajectory:
            trajectory.states.append(scene.state().tobytes())
        self.steps += 1
        self.success = success = as_success(success, OUTCOME)
        if self._meter:
            self._meter.after_step()
        if ended or self.steps == self._max_steps or (success and self._ends_at_success):
            self.is_over = True
            if not (success and self._ends_at_success):
                self._ending = TERMINATED if ended and not self._timed_out() else TIMED_OUT
        else:
            schedule.begin_step(self.steps)

    def _timed_out(self) -> bool:
        """Whether it was at a time limit that the simulator ended the episode."""
        said = self.scene.timed_out() if callable(self.scene.timed_out) else None
        return self.steps in (self._max_steps, self.scene.step_limit) if said is None else said

    def go_on(self) -> None:
        """Begin one more step, although the episode is over."""
        self.is_over = False
        self.schedule.begin_step(self.steps)

    def record(self, success: bool | None, reason: str | None = None) -> Record:
        """The episode so far. `success` is None if it ended in an error, which `reason` names."""
        record = Record("error", reason, success, start_digest=self._start_digest)
        if not hasattr(self, "schedule"):  # The reset failed.
            return record
        record.receipts = self.schedule.receipts()
        record.draws = plain(self.schedule.draws())
        record.steps = self.steps
        if self._trajectory:
            self._trajectory.copy_to(record)
        if success is not None:
            record.status, why = self.schedule.judge()
            record.reason = why or reason
            if self._meter:
                record.readings = self._meter.readings(
                    self._ending if self.is_over else POLICY_ERROR
                )
            if not self.scene.settings.has_success:
                record.success = None
        return record

    def close(self) -> None:
        self._undo.close()
