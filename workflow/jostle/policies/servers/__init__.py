"""Policies behind a server. Only the clients import websockets and msgpack."""

from collections.abc import Mapping

from jostle.errors import JostleError

REVISION = 1
"""Part of a server's identity: raise it when what the clients send or use changes."""
LIBRARIES = ("websockets", "msgpack")


def check_libraries(versions: Mapping[str, str | None], python: str) -> None:
    # Before 15, a client has no say over pings and proxies.
    if not versions["msgpack"] or int((versions["websockets"] or "0").split(".")[0]) < 15:
        raise JostleError(
            "to talk to a server, the scene's interpreter needs websockets 15 or later, and "
            f"msgpack. Install them: {python} -m pip install 'websockets>=15' msgpack"
        )
