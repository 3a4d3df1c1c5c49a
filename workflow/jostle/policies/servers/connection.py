"""A WebSocket to a server, whose every mishap is an error that says what happened."""

import logging
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import connect

from jostle.errors import JostleError, describe

MOST_REPLY_BYTES = 256 << 20
CLOSE_TIMEOUT_S = 1
THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
# A host that has gone sends no reset. Unlike pings, these are answered while a model is busy.
KEEPALIVE = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 3, "TCP_KEEPCNT": 5}
# Outside the tree of loggers: at the level DEBUG, websockets would log the key.
SILENT = logging.Logger(__name__, logging.CRITICAL)


class AbsentError(JostleError):
    """Nothing listens at the URL."""


class SilenceError(JostleError):
    """The server is there, and doesn't answer."""


class RejectedError(JostleError):
    """The server turned the connection down, and would again."""


class DroppedError(JostleError):
    """The server took the connection, and then closed it."""


class KeepaliveError(DroppedError):
    """The server closed the connection because it was too busy to read our answer to its ping."""


class Connection:
    def __init__(self, url: str, authorization: str | None, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self._stack = ExitStack()
        with self._explaining("the connection failed"):
            opening = connect(
                url,
                additional_headers={"Authorization": authorization} if authorization else None,
                compression=None,
                proxy=None if urlsplit(url).hostname in THIS_MACHINE else True,
                open_timeout=timeout_s,  # openpi's server greets nobody while it computes.
                ping_interval=None,
                close_timeout=CLOSE_TIMEOUT_S,
                max_size=MOST_REPLY_BYTES,
                logger=SILENT,
            )
            self._websocket = self._stack.enter_context(opening)
            tcp = self._websocket.socket
            tcp.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name in KEEPALIVE.keys() & vars(socket).keys():
                tcp.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), KEEPALIVE[name])

    def send(self, data: bytes) -> None:
        with self._explaining("the connection to the server was lost"):
            self._websocket.send(data)

    def receive(self) -> bytes | str:
        with self._explaining("the connection to the server was lost"):
            return self._websocket.recv(self.timeout_s)

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def _explaining(self, mishap: str) -> Iterator[None]:
        try:
            yield
        except InvalidStatus as error:
            status = error.response.status_code
            if status in (401, 403):
                raise RejectedError(
                    f"it refuses us (HTTP {status}). Check `api_key_env`."
                ) from None
            raise JostleError(f"it answers HTTP {status}, and opens no WebSocket.") from None
        except ConnectionRefusedError:
            raise AbsentError(
                "nothing listens there. Start it, or give the policy `serve`."
            ) from None
        except (OSError, EOFError, WebSocketException) as error:
            if isinstance(error, TimeoutError):
                waited = f"{self.timeout_s:g} s"
                raise SilenceError(f"timed out: no answer from the server in {waited}.") from None
            raise _kind_of(error)(f"{mishap} ({describe(error)}).") from None


def _kind_of(error: Exception) -> type[JostleError]:
    if isinstance(error, ConnectionClosed) and error.rcvd and "keepalive" in error.rcvd.reason:
        return KeepaliveError
    is_drop = isinstance(error, ConnectionError | EOFError | WebSocketException)
    return DroppedError if is_drop else JostleError
