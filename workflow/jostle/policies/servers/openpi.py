"""openpi's protocol: the server speaks first, and then answers each observation."""

from typing import Any

from jostle.errors import JostleError
from jostle.policies.policy import PolicyError
from jostle.policies.servers.client import Client
from jostle.policies.servers.codec import pack_openpi, unpack
from jostle.policies.servers.connection import SilenceError


class OpenpiClient(Client):
    scheme = "Api-Key"

    def greet(self) -> dict[str, Any]:
        try:
            metadata = self.connection.receive()
        except SilenceError as error:
            raise SilenceError(f"{error} If it is vla-eval's, use `vla_eval`.") from None
        if isinstance(metadata, str):
            raise JostleError(f"it greets us with an error: {self.last_words(metadata)}")
        return {}

    def infer(self, message: dict[str, Any]) -> dict[Any, Any]:
        self.connection.send(pack_openpi(message))
        reply = self.connection.receive()
        if isinstance(reply, str):
            raise PolicyError(f"the server's policy raised {self.last_words(reply)}")
        return unpack(reply)
