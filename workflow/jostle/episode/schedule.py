"""An episode's schedule, which starts and ends its perturbations and judges their receipts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from jostle.effects.effect import ACTION, WorldEffect
from jostle.episode.perturbation import Perturbation
from jostle.episode.pictures import PictureLog
from jostle.episode.record import Receipt
from jostle.episode.windows import TransformWindow, Window, WorldWindow
from jostle.scenes.scene import Array, Picture, Scene


def changes_the_world(perturbation: Perturbation) -> bool:
    return issubclass(perturbation.effect, WorldEffect)


class Schedule:
    def __init__(
        self, scene: Scene, perturbations: Sequence[Perturbation], seed: int, max_steps: int
    ) -> None:
        self.scene = scene
        self.windows: list[Window] = [
            WorldWindow(scene, item, index, seed)
            if changes_the_world(item)
            else TransformWindow(scene, item, index, seed, max_steps)
            for index, item in enumerate(perturbations)
        ]
        self.on_action: list[TransformWindow] = []
        self.on_fields: dict[str, list[TransformWindow]] = defaultdict(list)
        for window in self.windows:
            if isinstance(window, TransformWindow):
                for field in window.fields:
                    (self.on_action if window.on_action else self.on_fields[field]).append(window)
        self.on_fields = dict(self.on_fields)
        self.pictures = scene.drawn_fields
        self.read: set[str] = set()
        """The fields that the policy has read."""
        self.picture_log = PictureLog()
        self.steps_begun = 0
        self._next_change = 0

    def begin_step(self, step: int) -> None:
        self.steps_begun = step + 1
        if step < self._next_change:
            return
        for window in self.windows:
            if window.opened and window.end == step:
                window.close(step)
        for window in self.windows:
            if isinstance(window, TransformWindow):
                window.now = step
            if not window.opened and self._is_due(window, step):
                window.open(step)
        upcoming = [w.end if w.opened else w.start or 0 for w in self.windows if not w.closed]
        self._next_change = min((s for s in upcoming if s is not None), default=1 << 62)

    def _is_due(self, window: Window, step: int) -> bool:
        event = window.perturbation.when
        return self.scene.happened(event) if event else window.start == step

    def is_in_force(self, step: int) -> bool:
        """Whether any perturbation acts on this step, which must be the current one."""
        return any(
            not isinstance(window, TransformWindow) or window.may_apply(step)
            for window in self.windows
            if window.opened and not window.closed
        )

    def render(self, field: str, step: int) -> Picture:
        """The scene's picture for a field, before any transform."""
        picture = self.scene.draw_field(field)
        self.picture_log.add(field, step, picture)
        return picture

    def transform_action(self, action: Array, step: int) -> Array:
        for window in self.on_action:
            action = window.pass_through(action, ACTION, step)
        return action

    def draws(self) -> list[dict[str, Any]]:
        return [window.drawn for window in self.windows]

    def receipts(self) -> list[Receipt]:
        return [r for window in self.windows for r in window.receipts(self.steps_begun, self.read)]

    def judge(self) -> tuple[str, str | None]:
        """The status of an episode that ran to its end, and why. Call `receipts` first."""
        for window in self.windows:
            if window.receipt.fired_step is None:
                reason = f"{window.perturbation.type} never fired: {window.receipt.reason}"
                return "never_fired", reason
        for window in self.windows:
            if window.had_no_effect:
                return "no_effect", f"{window.perturbation.type} was applied, and changed nothing"
        return "ok", None
