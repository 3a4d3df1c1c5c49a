"""openpi's protocol: the server speaks first, and then answers each observation."""

from contextlib import suppress
from typing import Any

from jostle.errors import JostleError
from jostle.policies.policy import PolicyError
from jostle.policies.servers.client import Client
from jostle.policies.servers.codec import pack_openpi, unpack
from jostle.policies.servers.connection import KeepaliveError, SilenceError
from jostle.policies.servers.greeting import changes

MOST_RESENDS = 3
"""How often one observation is sent again after the server's keepalive has dropped us."""


class OpenpiClient(Client):
    scheme = "Api-Key"
    _can_resend = True
    """Whether the server has nothing of this episode that it would lose with the connection."""

    def greet(self) -> dict[Any, Any]:
        self._can_resend = True
        try:
            metadata = self.connection.receive()
        except SilenceError as error:
            raise SilenceError(f"{error} If it is vla-eval's, use `vla_eval`.") from None
        if isinstance(metadata, str):
            raise JostleError(f"it greets us with an error: {self.last_words(metadata)}")
        with suppress(JostleError):
            return unpack(metadata)
        return {"(unreadable)": metadata}

    def infer(self, message: dict[str, Any]) -> dict[Any, Any]:
        data = self._exchange(pack_openpi(message))
        if isinstance(data, str):
            raise PolicyError(f"the server's policy raised {self.last_words(data)}")
        reply = unpack(data)
        # openpi's own server adds this key, and keeps nothing for each connection.
        self._can_resend = "server_timing" in reply
        return reply

    def _exchange(self, request: bytes) -> bytes | str:
        """Send a request, and return the reply.

        openpi's server reads nothing while it infers. If that takes 20 s, it blames the clients
        that it had pinged, and drops them.
        """
        resends = 0
        while True:
            try:
                self.connection.send(request)
                return self.connection.receive()
            except KeepaliveError:
                if resends == MOST_RESENDS or not self._can_resend:
                    raise
            resends += 1
            if changes(self.greeting, self.reach(), self.settings.ignore_greeting):
                raise JostleError("the server's greeting changed in the middle of the episode.")
