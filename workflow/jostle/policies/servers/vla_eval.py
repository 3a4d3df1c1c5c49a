"""vla-eval's protocol: numbered envelopes, with a greeting and the bounds of each episode."""

import time
from collections.abc import Mapping
from typing import Any

from jostle.errors import JostleError
from jostle.policies.policy import PolicyError
from jostle.policies.servers.client import Client
from jostle.policies.servers.codec import pack_vla_eval, unpack
from jostle.scenes.scene import PICTURE_PREFIX

HELLO = {"harness_version": "jostle", "protocol_version": 1}


class VlaEvalClient(Client):
    scheme = "Bearer"
    _number = 0

    def greet(self) -> dict[str, Any]:
        self._number = 0
        needs = self._ask("hello", HELLO, "hello").get("observation_params")
        return needs if isinstance(needs, dict) else {}

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self._send("episode_start", {"task": self.settings.task | {"seed": seed}})

    def everything(self, observation: Mapping[str, Any]) -> dict[str, Any]:
        message: dict[str, Any] = {"images": {}}
        for field, value in observation.items():
            if field.startswith(PICTURE_PREFIX):
                message["images"][field.removeprefix(PICTURE_PREFIX)] = value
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
