"""One perturbation in one episode: when it is in force, and the receipt of what it did."""

import copy
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from jostle.effects.arguments import TIMING
from jostle.effects.effect import (
    ACTION,
    MISSING,
    ActionTransform,
    Effect,
    Moment,
    Transform,
    WorldEffect,
)
from jostle.episode.chance import Coins, StepStreams, draw, is_draw, stream
from jostle.episode.perturbation import Perturbation
from jostle.episode.record import Receipt, as_text
from jostle.errors import JostleError, counted
from jostle.hashing import digest
from jostle.scenes.scene import Scene


class Window(ABC):
    """A perturbation with its draws made, its effect built, and its receipt so far."""

    effect: Effect

    def __init__(self, scene: Scene, perturbation: Perturbation, index: int, seed: int) -> None:
        self.perturbation = perturbation
        self.index = index
        """The perturbation's place in the list."""
        self.seed = seed
        self.stream_number = index if perturbation.stream is None else perturbation.stream
        self._drawn: dict[str, Any] = {}
        values = {name: self._settle(name, value) for name, value in perturbation.values.items()}
        self.probability: float = values["probability"]
        self.start: int | None = None if perturbation.when else values["at_step"]
        """The first step in force. With `when`, it is None until the event happens."""
        self.opened = self.closed = False
        args = {name: value for name, value in values.items() if name not in TIMING}
        rng = stream(seed, self.stream_number, "effect")
        kind = perturbation.effect
        targets = [kind.find_target(name, scene.picture_fields) for name in perturbation.target]
        self.effect = kind(scene, targets, args, rng)
        self.receipt = self._new_receipt("start", self.start)

    def _settle(self, name: str, value: Any) -> Any:
        argument = self.perturbation.arguments[name]
        if is_draw(value):
            value = draw(value, argument, stream(self.seed, self.stream_number, f"draw {name}"))
            self._drawn.update(argument.components(name, argument.convert(value)))
        return None if value is None else argument.convert(value)

    def _new_receipt(self, event: str, step: int | None) -> Receipt:
        target = ", ".join(self.effect.targets) or None
        return Receipt(self.index, self.perturbation.type, target, event, step)

    @property
    def drawn(self) -> dict[str, Any]:
        return {**self._drawn, **self.effect.drawn}

    @property
    def end(self) -> int | None:
        if self.perturbation.for_steps and self.start is not None:
            return self.start + self.perturbation.for_steps
        return self.perturbation.until_step

    @property
    def had_no_effect(self) -> bool:
        return self.receipt.checked > 0 == self.receipt.changed and not self.effect.is_identity()

    def open(self, step: int) -> None:
        self.opened = True
        self.start = self.receipt.fired_step = step

    def close(self, step: int) -> None:
        self.closed = True

    @abstractmethod
    def receipts(self, steps: int, read: set[str]) -> list[Receipt]:
        """The final receipts, given the number of steps begun and the fields that were read."""
        if not self.opened:
            when = self.perturbation.when
            self.receipt.reason = _ended_before(
                steps, f"'{when}'" if when else f"step {self.start}"
            )
        return [self.receipt]


def _ended_before(steps: int, moment: str) -> str:
    return f"the episode ended after {counted(steps, 'step')}, before {moment}"


class WorldWindow(Window):
    """The window of an effect that changes the simulator as it opens and as it closes."""

    effect: WorldEffect
    end_receipt: Receipt | None = None

    def open(self, step: int) -> None:
        super().open(step)
        self._change(self.effect.apply, self.receipt)

    def close(self, step: int) -> None:
        super().close(step)
        self.end_receipt = self._new_receipt("end", step)
        self.end_receipt.fired_step = step
        self._change(self.effect.undo, self.end_receipt)

    def _change(self, change: Any, receipt: Receipt) -> None:
        scene = self.effect.scene
        was_at_goal = scene.at_goal()
        receipt.before = as_text(self.effect.measure())
        with scene.around_change():
            change()
        receipt.after = as_text(self.effect.measure())
        receipt.applications = receipt.checked = 1
        receipt.changed = int(receipt.before != receipt.after)
        if scene.at_goal() and not was_at_goal:
            raise JostleError(
                f"{self.perturbation.type} solved the task by itself, so a success would say "
                "nothing about the policy. Make it smaller."
            )

    def receipts(self, steps: int, read: set[str]) -> list[Receipt]:
        receipts = super().receipts(steps, read)
        if not self.end_receipt and (self.end or self.perturbation.for_steps):
            self.end_receipt = self._new_receipt("end", self.end)
            self.end_receipt.reason = (
                _ended_before(steps, f"step {self.end}") if self.opened else "it never started"
            )
        return [*receipts, self.end_receipt] if self.end_receipt else receipts


class TransformWindow(Window):
    """The window of an effect that changes the action or some fields, step by step."""

    effect: Transform

    def __init__(
        self, scene: Scene, perturbation: Perturbation, index: int, seed: int, max_steps: int
    ) -> None:
        super().__init__(scene, perturbation, index, seed)
        self.on_action = isinstance(self.effect, ActionTransform)
        self.fields = [ACTION] if self.on_action else self.effect.targets
        self.keeps_history = self.effect.keeps_history
        self.met_the_policy = self.on_action
        self.now = 0
        """The current step, kept up to date until the window's start is known."""
        self._coins = Coins(seed, self.stream_number, self.probability)
        self._max_steps = max_steps
        self._set_bounds()
        self._streams: dict[str, StepStreams] = {}
        self._last_checked = self._last_changed = -1

    def open(self, step: int) -> None:
        super().open(step)
        self._set_bounds()

    def _set_bounds(self) -> None:
        self._first = self.start or 0
        self._stop = min(self.end or self._max_steps, self._max_steps)

    def may_apply(self, step: int) -> bool:
        if self.start is None and step <= self.now:
            return False
        return self._first <= step < self._stop and self._coins[step]

    def wants(self, step: int) -> bool:
        return self.keeps_history and self.effect.wants(step, self)

    def pass_through(self, value: Any, field: str, step: int, counts: bool = True) -> Any:
        """The value after this perturbation. With `counts=False`, the receipt ignores it."""
        applies = self.opened and self._first <= step < self._stop and self._coins[step]
        wanted = self.keeps_history and self.effect.wants(step, self)
        if not (applies or wanted):
            return value
        moment = Moment(field, step, lambda: self._stream(field, step))
        if wanted:
            self.effect.keep(_copied(value), moment)
        if not applies:
            return value
        result = value if value is MISSING else self.effect.transform(value, moment)
        if counts:
            self._check(field, step, value, result)
        # Whoever gets a kept value may write into it.
        return _copied(result) if self.keeps_history else result

    def _stream(self, field: str, step: int) -> np.random.Generator:
        if field not in self._streams:
            rng = stream(self.seed, self.stream_number, f"steps {field}")
            self._streams[field] = StepStreams(rng)
        return self._streams[field].at(step)

    def _check(self, field: str, step: int, before: Any, after: Any) -> None:
        receipt = self.receipt
        if receipt.before is None:
            receipt.before = as_text({field: _digest(before)})
            receipt.after = as_text({field: _digest(after)})
        if step != self._last_checked:
            self._last_checked = step
            receipt.checked += 1
        if step != self._last_changed and _differ(before, after):
            self._last_changed = step
            receipt.changed += 1

    def receipts(self, steps: int, read: set[str]) -> list[Receipt]:
        receipt = self.receipt
        if not self.on_action:
            receipt.read = not read.isdisjoint(self.fields)
        if self.opened and not self.met_the_policy:
            receipt.fired_step = None
            receipt.reason = "the policy, which acts in chunks, wasn't called within its window"
        elif self.opened and self.start is not None:
            flips = [self._coins[step] for step in range(self.start, min(steps, self._stop))]
            receipt.applications = sum(flips)
            receipt.exposure = sum(flips) / len(flips)
        return super().receipts(steps, read)


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    return value if value is MISSING else copy.deepcopy(value)


def _digest(value: Any) -> str | None:
    return None if value is MISSING else digest(value)


def _differ(before: Any, after: Any) -> bool:
    if before is MISSING or after is MISSING:
        return before is not after
    before, after = np.asarray(before), np.asarray(after)
    if before.dtype == after.dtype and before.shape == after.shape and not before.dtype.hasobject:
        return bool(before.tobytes() != after.tobytes())
    return before.shape != after.shape or bool(np.count_nonzero(before != after))
