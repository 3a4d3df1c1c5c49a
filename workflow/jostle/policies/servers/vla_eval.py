"""vla-eval's protocol: numbered envelopes, with a greeting and the bounds of each episode."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from jostle.errors import JostleError
from jostle.policies.policy import PolicyError
from jostle.policies.servers.client import Client
from jostle.policies.servers.codec import pack_vla_eval, unpack
from jostle.scenes.scene import PICTURE_PREFIX

HELLO = {"harness_version": "jostle", "protocol_version": 1}


class VlaEvalClient(Client):
    scheme = "Bearer"
    _number = 0
    _looks_every_step: bool | None = None
    """The verdict of `_try_second_step`, once it has been asked for."""

    def greet(self) -> dict[Any, Any]:
        self._number = 0
        return self._ask("hello", HELLO, "hello")

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self._send("episode_start", {"task": self.settings.task | {"seed": seed}})

    def check_attention(self, observation: Mapping[str, Any], seed: int) -> None:
        if self.settings.chunk_size:
            return
        if self._looks_every_step is None:
            self._looks_every_step = self._try_second_step(observation, seed)
        if not self._looks_every_step:
            raise JostleError(
                "the server may answer from a queue of actions, and so miss a perturbation that "
                "begins after step 0. Give the policy `chunk_size`: the server's own, or 1 if it "
                "looks at every observation."
            )

    def _try_second_step(self, observation: Mapping[str, Any], seed: int) -> bool:
        """Whether two trial episodes prove that the server has no queue of actions.

        The protocol doesn't say. But a server that sends whole chunks has none, nor has one whose
        second action follows the second observation. One that samples proves nothing.
        """
        trials: list[tuple[Any, Any]] = []
        for is_altered in (False, True):
            self.begin(seed)
            try:
                message = self.message(self.wiring.show([observation]))
                first, second = self.actions_for(message), None
                if np.array(first, dtype=object).ndim > 1:
                    return True
                with suppress(PolicyError):
                    second = self.actions_for(_altered(message) if is_altered else message)
                trials.append((first, second))
            finally:
                self.end(None)
        firsts, seconds = zip(*trials, strict=True)
        return np.array_equal(*firsts) and not np.array_equal(*seconds)

    def message(self, observation: Mapping[str, Any]) -> dict[str, Any]:
        given = super().message(observation)
        if not self.wiring.keeps_fields:
            return given
        message: dict[str, Any] = {"images": {}}
        for field, value in given.items():
            if field.startswith(PICTURE_PREFIX):
                message["images"][field.removeprefix(PICTURE_PREFIX)] = value
            elif field == "images" and isinstance(value, dict):
                message["images"] |= value
            else:
                message["task_description" if field == "instruction" else field] = value
        return message

    def infer(self, message: dict[str, Any]) -> dict[Any, Any]:
        return self._ask("observation", message, "action")

    def take_leave(self, success: bool | None) -> None:
        self._send("episode_end", {} if success is None else {"metrics": {"success": success}})
        # That has no answer. This one shows that it was handled, before the next episode starts.
        self._ask("hello", HELLO, "hello")

    def _send(self, kind: str, payload: dict[str, Any]) -> None:
        self._number += 1
        envelope = {"type": kind, "payload": payload, "seq": self._number, "timestamp": time.time()}
        self.connection.send(pack_vla_eval(envelope))

    def _ask(self, kind: str, payload: dict[str, Any], expected: str) -> dict[Any, Any]:
        self._send(kind, payload)
        data = self.connection.receive()
        match {} if isinstance(data, str) else unpack(data):
            case {"type": "error", "payload": dict(said), "seq": number}:
                words = self.last_words(said.get("error", said))
                if kind == "observation" and number == self._number:
                    raise PolicyError(f"the server's policy raised {words}")
                raise JostleError(f"the server reports {words}")
            case {"type": str(answer), "payload": dict(content), "seq": int(number)}:
                if (answer, number) == (expected, self._number):
                    return content
                raise JostleError(
                    f"the server answered {kind} {self._number} with {answer} {number}. It must "
                    "answer each observation once, without continuous inference."
                )
        raise JostleError("it doesn't speak vla-eval's protocol. If it is openpi's, use `openpi`.")


def _altered(value: Any) -> Any:
    """A message with its pictures inverted and its other arrays turned round."""
    if isinstance(value, dict):
        return {key: _altered(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == np.uint8:
        return 255 - value
    return 0.01 - value if isinstance(value, np.ndarray) and value.dtype.kind == "f" else value
