"""The base class of both protocols' clients. Each episode has a connection of its own."""

import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from jostle.errors import JostleError
from jostle.policies.policy import Policy, PolicyError, PolicySettings, UnavailableError
from jostle.policies.servers.api_key import read_key, without_key
from jostle.policies.servers.connection import Connection, DroppedError, RejectedError, SilenceError
from jostle.policies.servers.greeting import Greeting, needs_of, read_greeting
from jostle.policies.wiring.shown import Shown

PAUSES_S = (0.2, 1.0)
"""The pauses between attempts to connect. After the last attempt, the server counts as dead."""
BUSY_S = 1
"""A server that holds an attempt this long before it drops it is busy, and not dead."""
MOST_SILENCES = 2
"""The server counts as dead once this many episodes in a row time out."""


class Client(Policy):
    greeting: Greeting
    scheme: ClassVar[str]
    """The word before the key in the Authorization header."""

    def __init__(self, settings: PolicySettings) -> None:
        super().__init__(settings)
        self.url = str(settings.openpi or settings.vla_eval)
        self.greeting = {}
        self._key = read_key(settings.api_key_env)
        self._silences = 0
        self._is_connected = False

    @abstractmethod
    def greet(self) -> dict[Any, Any]:
        """Exchange greetings, and return the server's."""

    @abstractmethod
    def infer(self, message: dict[str, Any]) -> dict[Any, Any]: ...

    def connect(self) -> Greeting:
        """Try once to connect, and return the server's greeting."""
        self.close()
        with self._keeping_the_key():
            authorization = self._key and f"{self.scheme} {self._key}"
            self.connection = Connection(self.url, authorization, self.settings.timeout_s)
            self._is_connected = True
            self.greeting = read_greeting(self.greet(), self._key)
        self.wiring.heed(needs_of(self.greeting))
        return self.greeting

    def reach(self) -> Greeting:
        """Connect, with retries. Raises UnavailableError if the server can't be reached."""
        pauses, deadline = list(PAUSES_S), time.monotonic() + self.settings.timeout_s
        while True:
            began = time.monotonic()
            try:
                return self.connect()
            except JostleError as error:
                self.close()
                # openpi's server drops a handshake that its own inference has held up for 10 s.
                if isinstance(error, DroppedError) and began + BUSY_S < time.monotonic() < deadline:
                    continue
                if not pauses or isinstance(error, SilenceError | RejectedError):
                    raise UnavailableError(f"can't use the server at {self.url}: {error}") from None
            time.sleep(pauses.pop(0))

    def begin(self, seed: int) -> None:
        if self._silences >= MOST_SILENCES:
            raise UnavailableError(
                f"the server at {self.url} timed out in {self._silences} episodes in a row. "
                "Restart it, or raise `episode_timeout_s`."
            )
        self.reach()

    def act(self, observation: Mapping[str, Any]) -> Any:
        return self.actions_for(self.message(observation))

    def message(self, observation: Mapping[str, Any]) -> dict[str, Any]:
        """The message for what the wiring shows."""
        return observation.whole() if isinstance(observation, Shown) else dict(observation)

    def actions_for(self, message: dict[str, Any]) -> Any:
        silences, self._silences = self._silences, 0
        try:
            with self._keeping_the_key():
                reply = self.infer(message)
                if not reply.keys() & {"actions", "action"}:
                    keys = ", ".join(map(str, reply)) or "nothing"
                    raise JostleError(f"the server's reply has no `actions`. It has: {keys}.")
        except SilenceError:
            self._silences = silences + 1
            self.close()
            raise
        return reply.get("actions", reply.get("action"))

    def end(self, success: bool | None) -> None:
        if self._is_connected:
            with suppress(JostleError):  # The episode is complete, whatever the server does now.
                self.take_leave(success)
        self.close()

    def take_leave(self, success: bool | None) -> None:
        """Tell the server that the episode is over, if its protocol has a message for that."""

    def close(self) -> None:
        if self._is_connected:
            self._is_connected = False
            self.connection.close()

    def last_words(self, text: Any) -> str:
        """The last part of a server's error message. The whole message goes to the job's log."""
        text = without_key(str(text), self._key).strip()
        print(f"The server says: {text}")
        return "".join(text.splitlines()[-1:])[:1000]

    @contextmanager
    def _keeping_the_key(self) -> Iterator[None]:
        try:
            yield
        except (JostleError, PolicyError) as error:
            raise type(error)(without_key(str(error), self._key)) from None
