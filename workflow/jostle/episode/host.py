"""The process that holds a policy with an interpreter of its own, and answers its worker."""

import os
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from jostle.episode.child import settle_in
from jostle.episode.hosted import ERRORS
from jostle.episode.link import BrokenLinkError, Link
from jostle.episode.observation import read_too_late
from jostle.episode.witness import Witness
from jostle.errors import JostleError, describe, options
from jostle.policies.open import open_policy
from jostle.policies.policy import Policy, PolicyError, PolicySettings, as_numbers
from jostle.seeding import seed_global_generators


class Step(Mapping[str, Any]):
    """A step's observation, which fetches a picture from the worker when it is first read."""

    def __init__(
        self, link: Link, place: int, values: dict[str, Any], pictures: list[str], read: set[str]
    ) -> None:
        """`place` is the step's among those of its call. `read` collects what is looked up."""
        self.link: Link | None = link
        """None once the call is over."""
        self._place = place
        self._values = values
        self._pictures = pictures
        self._read = read

    def __getitem__(self, field: str) -> Any:
        self._read.add(str(field))
        if field in self._pictures:
            if not self.link:
                raise read_too_late(field, "an earlier step")
            self.link.send("picture", [self._place, field], [])
            picture, error = self.link.receive()
            if error:
                raise JostleError(error)
            self._values[field] = picture
            self._pictures.remove(field)
        if field not in self._values:
            raise KeyError(f"no field '{field}'. {options(str(field), self)}")
        return self._values[field]

    def get(self, field: str, default: Any = None) -> Any:
        return self[field] if field in self else default  # noqa: SIM401 (this is `get`)

    def __contains__(self, field: object) -> bool:
        found = field in self._values or field in self._pictures
        if not found:
            self._read.add(str(field))
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(sorted([*self._values, *self._pictures]))

    def __len__(self) -> int:
        return len(self._values) + len(self._pictures)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a dict of the fields, without the link behind them."""
        return dict, (dict(self),)

    def __repr__(self) -> str:
        return f"<observation: {', '.join(self)}>"


class Host:
    """The calls that a `HostedPolicy` can make. Those that come with steps get them last."""

    policy: Policy

    def __init__(self) -> None:
        self.witness = Witness()
        self.read: set[str] = set()
        """The fields that the policy has looked up since the last answer."""

    def open(self, settings: dict[str, Any]) -> None:
        self.policy = open_policy(PolicySettings(**settings))

    def set_wiring(self, keys: dict[str, Any]) -> None:
        self.policy.set_wiring(keys)

    def begin(self, seed: int) -> None:
        seed_global_generators(seed)
        self.policy.begin(seed)

    def check_attention(self, seed: int, step: Step) -> None:
        self.policy.check_attention(step, seed)

    def answer(self, *steps: Step) -> Any:
        return as_numbers(self.policy.answer(steps))

    def end(self, success: bool | None) -> dict[str, Any] | None:
        self.policy.end(success)
        return self.policy.greeting

    def witnessed(self) -> tuple[dict[str, Any] | None, list[str]]:
        return self.witness.report(), sorted(self.witness.variables)

    def close(self) -> None:
        self.policy.close()


def serve(link_fd: int) -> None:
    settle_in()
    link, host, pid = Link(link_fd), Host(), os.getpid()
    host.witness.start()
    with suppress(BrokenLinkError):
        while True:
            name, arguments, outlines = link.receive()
            # Only the current step is an observation that receipts follow.
            steps = [
                Step(link, place, values, pictures, host.read if place == -1 else set())
                for place, (values, pictures) in enumerate(outlines, -len(outlines))
            ]
            try:
                reply = "answer", getattr(host, name)(*arguments, *steps)
            except (Exception, SystemExit) as error:
                traceback.print_exc()
                kinds = (key for key, kind in ERRORS.items() if isinstance(error, kind))
                text = str(error) if isinstance(error, PolicyError) else describe(error)
                reply = next(kinds, JostleError.__name__), text
            if os.getpid() != pid:  # The policy forked, and this is the child.
                os._exit(0)
            for step in steps:
                step.link = None
            link.send(*reply, list(host.read))
            host.read.clear()
