"""Doubts about a finished episode, settled by playing its actions again with no policy."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from jostle.episode.leaks import SceneKeeper
from jostle.episode.perturbation import Perturbation
from jostle.episode.pictures import (
    ADVICE,
    BLACK_STEPS_AT_START,
    Suspect,
    check_renderer,
    differ,
    flaw,
    picture_of,
)
from jostle.episode.record import Record
from jostle.episode.replay import as_actions
from jostle.episode.rollout import Rollout
from jostle.episode.windows import Window, WorldWindow
from jostle.scenes.optics import Cameras
from jostle.scenes.scene import Array, Start
from jostle.seeding import seed_global_generators

PASSIVE = ("scale_actuator", "scale_control", "scale_damping", "scale_friction", "scale_mass")
"""Effects that set nothing in motion, and so can't solve a bundled task, which starts at rest."""
PATIENCE = 2
"""A robot that does nothing gets this many times the steps that the policy took to succeed."""


@dataclass
class Doubts:
    """The checks of one episode: were its pictures real, and was its success the policy's?"""

    played: Rollout
    record: Record
    start: Start
    keeper: SceneKeeper

    def fault(self) -> str | None:
        """Why the episode is invalid, if it is."""
        for suspect in self.played.schedule.picture_log.suspects.values():
            if not self._is_the_scenes_own(suspect):
                field, step, found = suspect[:3]
                return f"{picture_of(field)} was {found} on step {step}. {ADVICE}"
        causes = [window for window in self._changes if self._can_solve(window.perturbation)]
        if causes and self.record.success and self._solved_by(causes):
            names = " with ".join(dict.fromkeys(window.perturbation.type for window in causes))
            return (
                f"{names} solved the task by itself, as it does for a robot that does nothing. So "
                "the success says nothing about the policy. Make it smaller, or turn it around."
            )
        return None

    @property
    def _changes(self) -> list[Window]:
        return [w for w in self.played.windows if w.opened and isinstance(w, WorldWindow)]

    @property
    def _actions(self) -> Array:
        return as_actions(self.record.actions, self.played.scene)

    def _begin(self, rollout: Rollout) -> None:
        seed_global_generators(self.start.seed)
        rollout.reset(self.start)

    def _rollout(self, perturbations: Sequence[Perturbation]) -> closing[Rollout]:
        scene = self.keeper.fresh(self.start.params, perturbations)
        return closing(Rollout(scene, perturbations, keeps_trajectory=False))

    def _is_the_scenes_own(self, suspect: Suspect) -> bool:
        """Whether the renderer draws the clean start, and the same state gives the picture again.

        It can be explained by a perturbation, by a simulated camera that came to face nothing, or
        by a scene that starts black or always looks like noise.
        """
        has_cameras = any(isinstance(part, Cameras) for part in self.played.scene.parts)
        is_early = suspect.step < BLACK_STEPS_AT_START
        starts_so = suspect.is_leading and (is_early or suspect.flaw == "noise")
        if not (self._changes or has_cameras or starts_so):
            return False
        try:
            with self._rollout([]) as rollout:
                self._begin(rollout)
                check_renderer(rollout.scene)
            with self._rollout(self.played.perturbations) as rollout:
                self._begin(rollout)
                for action in self._actions[: suspect.step]:
                    rollout.step(action)
                again = rollout.scene.draw_field(suspect.field)
        except Exception:
            return False
        return flaw(again) == suspect.flaw and not differ(again, suspect.picture)

    def _can_solve(self, perturbation: Perturbation) -> bool:
        is_visual = Cameras in perturbation.effect.needs and ":" not in perturbation.type
        starts_at_rest = not self.keeper.is_foreign
        return not (is_visual or (starts_at_rest and perturbation.type in PASSIVE))

    def _solved_by(self, causes: list[Window]) -> bool:
        """Whether the causes are enough for success, and nothing succeeds without them."""
        fired = min(window.receipt.fired_step or 0 for window in causes)
        horizon = fired + PATIENCE * (self.played.steps - fired)
        others = [
            replace(window.perturbation, stream=window.stream_number)
            for window in self.played.windows
            if window not in causes
        ]
        return (
            self._succeeds(self.played.perturbations, fired, horizon)
            and not self._succeeds(others, fired, horizon)
            and not self._succeeds(others, self.played.steps, horizon)
        )

    def _succeeds(
        self, perturbations: Sequence[Perturbation], idle_from: int, horizon: int
    ) -> bool:
        """Play the policy's actions up to the step `idle_from`, and then do nothing."""
        actions = self._actions
        with self._rollout(perturbations) as rollout:
            try:
                self._begin(rollout)
                while not rollout.is_over and rollout.steps < horizon:
                    if rollout.steps < idle_from:
                        rollout.step(actions[rollout.steps])
                    else:
                        # Never one of the policy's, which may be the answer to the perturbation.
                        rollout.step(rollout.scene.stand_in(rollout.scene.idle_action()))
            except (
                Exception
            ):  # With other actions the simulation may blow up, which solves nothing.
                return False
        return rollout.is_over and rollout.success
