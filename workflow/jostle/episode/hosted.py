"""A policy in a process of its own, as the worker sees it. `host` is the other end."""

from collections.abc import Mapping, Sequence
from typing import Any

from jostle.episode.link import Link
from jostle.episode.observation import UNRENDERED, Observation
from jostle.errors import JostleError, describe
from jostle.policies.policy import Policy, PolicyError, PolicySettings, UnavailableError

ERRORS = {kind.__name__: kind for kind in (PolicyError, UnavailableError, JostleError)}
"""The errors that the step loop tells apart, each before its base."""


class HostedPolicy(Policy):
    def __init__(self, settings: PolicySettings, link: Link) -> None:
        super().__init__(settings)
        self._link = link
        self._call("open", vars(settings))

    def set_wiring(self, keys: dict[str, Any]) -> None:
        super().set_wiring(keys)
        self._call("set_wiring", keys)

    def begin(self, seed: int) -> None:
        self._call("begin", seed)

    def check_attention(self, observation: Mapping[str, Any], seed: int) -> None:
        self._call("check_attention", seed, steps=[observation])

    def answer(self, steps: Sequence[Mapping[str, Any]]) -> Any:
        return self._call("answer", steps=steps)

    def act(self, observation: Mapping[str, Any]) -> Any:
        raise NotImplementedError("The host does the wiring, so it needs the steps.")

    def end(self, success: bool | None) -> None:
        self.greeting = self._call("end", success if success is None else bool(success))

    def witnessed(self) -> tuple[dict[str, Any] | None, list[str]]:
        """The report of the host's witness, and the environment variables that it saw read."""
        return tuple(self._call("witnessed"))

    def close(self) -> None:
        self._call("close")

    def _call(self, name: str, *arguments: Any, steps: Sequence[Mapping[str, Any]] = ()) -> Any:
        """Call a method of the host, and send it each picture of `steps` that it asks for."""
        self._link.send(name, arguments, [self._outline(step) for step in steps])
        while True:
            kind, content, read = self._link.receive()
            if read and steps and isinstance(steps[-1], Observation):
                steps[-1].note_read(read)
            if kind == "answer":
                return content
            if kind != "picture":
                raise ERRORS[kind](content)
            place, field = content
            try:
                picture = steps[place][field]
            except Exception as error:  # The observation raises it again as the step ends.
                self._link.send(None, describe(error))
            else:
                self._link.send(picture, None)

    def _outline(self, step: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """The values of a step's small fields, and the names of its pictures."""
        values, pictures, wanted = {}, [], self.wiring.fields
        for field, value in (step.unread() if isinstance(step, Observation) else step).items():
            if wanted is not None and field not in wanted:
                continue
            if value is UNRENDERED or getattr(value, "ndim", 0) > 2:
                pictures.append(field)
            else:
                values[field] = value
        return values, pictures
