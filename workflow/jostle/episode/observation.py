"""The observation that a policy gets on one step. A picture is rendered when it is first read."""

import copy
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from jostle.effects.effect import MISSING
from jostle.episode.schedule import Schedule
from jostle.errors import JostleError, options

UNRENDERED = object()


class Observation(Mapping[str, Any]):
    __slots__ = ("_counts", "_fields", "_over", "_pictures", "_schedule", "_step", "fault")

    def __init__(
        self, schedule: Schedule, step: int, counts: bool = True, is_shown: bool = True
    ) -> None:
        """With `counts=False` the policy is known to ignore it, and so do the receipts.

        With `is_shown=False` it is only kept for a later call, which may never come.
        """
        self._counts = counts
        self._schedule = schedule
        self._step = step
        self._over = False
        self.fault: Exception | None = None
        """An exception of the renderer or an effect. `end_step` raises it, even if caught."""
        self._fields = schedule.scene.observe()
        self._pictures = schedule.pictures
        """The pictures that are offered and not rendered yet."""
        for field, windows in schedule.on_fields.items():
            for window in windows if counts and is_shown else ():
                if window.opened and not window.closed:
                    window.met_the_policy = True
            if field not in self._pictures:
                self._show(field, self._fields.pop(field, MISSING))
            elif any(window.effect.removes and window.may_apply(step) for window in windows):
                self._render_if_needed(field)
                self._pictures = [name for name in self._pictures if name != field]

    def _show(self, field: str, value: Any) -> None:
        for window in self._schedule.on_fields.get(field, ()):
            value = window.pass_through(value, field, self._step, self._counts)
        if value is not MISSING:
            self._fields[field] = value

    def _render(self, field: str) -> None:
        # A new list, since the first is the schedule's.
        self._pictures = [name for name in self._pictures if name != field]
        self._show(field, self._schedule.render(field, self._step))

    def _render_if_needed(self, field: str) -> None:
        """Render an unread picture for an effect's history, or for a receipt with no change yet."""
        if any(
            window.wants(self._step)
            or (window.may_apply(self._step) and not window.receipt.changed)
            for window in self._schedule.on_fields.get(field, ())
        ):
            self._render(field)

    def kept(self, fields: Container[str] | None) -> dict[str, Any]:
        """Copies of these fields, or of all, which outlast the step. That isn't reading them."""
        for field in self._pictures:
            if fields is None or field in fields:
                self._render(field)
        return {
            field: copy.copy(value)
            for field, value in self._fields.items()
            if fields is None or field in fields
        }

    def unread(self) -> dict[str, Any]:
        """Every field, without reading or rendering any: a picture may be UNRENDERED."""
        return self._fields | dict.fromkeys(self._pictures, UNRENDERED)

    def note_read(self, fields: Iterable[str]) -> None:
        """Tell the receipts what the policy has read in another process."""
        self._schedule.read.update(fields)

    def end_step(self) -> None:
        self._over = True
        if self.fault:
            raise self.fault
        for field in self._pictures:
            self._render_if_needed(field)

    def __getitem__(self, field: str) -> Any:
        self._schedule.read.add(field)
        if field in self._pictures:
            if self._over:
                raise read_too_late(field, f"step {self._step}")
            try:
                self._render(field)
            except Exception as error:
                self.fault = error
                raise
        try:
            return self._fields[field]
        except KeyError:
            raise KeyError(f"no field '{field}'. {options(str(field), self)}") from None

    def get(self, field: str, default: Any = None) -> Any:
        self._schedule.read.add(field)
        return self[field] if field in self else default  # noqa: SIM401 (this is `get`)

    def __contains__(self, field: object) -> bool:
        found = field in self._fields or field in self._pictures
        if not found:  # Seeing that it is gone is all the reading that can be done.
            self._schedule.read.add(str(field))
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(sorted([*self._fields, *self._pictures]))

    def __len__(self) -> int:
        return len(self._fields) + len(self._pictures)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a dict of the fields, without the simulator behind them."""
        return dict, (dict(self),)

    def __repr__(self) -> str:
        return f"<observation of step {self._step}: {', '.join(self)}>"


def read_too_late(field: str, step: str) -> JostleError:
    return JostleError(
        f"the policy read '{field}' of {step} after that step, when it can no longer be rendered. "
        "Read a picture in the `act` that it was given to."
    )


def keep_history(schedule: Schedule, step: int) -> None:
    """On a step within a chunk, compute only the fields that an effect will show later."""
    scene, fields = schedule.scene, None
    for field, windows in schedule.on_fields.items():
        if any(window.wants(step) for window in windows):
            if field in schedule.pictures:
                value = schedule.render(field, step)
            else:
                fields = fields or scene.observe()
                value = fields.get(field, MISSING)
            for window in windows:
                value = window.pass_through(value, field, step, counts=False)
