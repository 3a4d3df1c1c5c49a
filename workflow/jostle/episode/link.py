"""The messages between a worker and the host of its policy: JSON, with arrays as raw bytes.

The two may have different versions of Python and NumPy, which rules out pickles.
"""

import json
import socket
import struct
from typing import Any

import numpy as np

from jostle.errors import JostleError
from jostle.policies.policy import UnavailableError

_SIZES = struct.Struct("<QQ")
"""What opens a message: the sizes of its JSON and of its arrays."""
_ARRAY = "\0array"


class BrokenLinkError(UnavailableError):
    """The process at the other end is gone."""


class Link:
    def __init__(self, fd: int) -> None:
        self._socket = socket.socket(fileno=fd)
        self._socket.set_inheritable(False)
        self._reader = self._socket.makefile("rb")
        self._encode = json.JSONEncoder(default=self._set_aside, check_circular=False).encode
        self._decode = json.JSONDecoder(object_hook=self._put_back).decode
        self._arrays = bytearray()

    def send(self, *message: Any) -> None:
        self._arrays = bytearray()
        text = self._encode(message).encode()
        try:
            self._socket.sendall(_SIZES.pack(len(text), len(self._arrays)) + text + self._arrays)
        except ConnectionError:
            raise BrokenLinkError("the other process is gone") from None

    def receive(self) -> Any:
        text, self._arrays = map(self._read, _SIZES.unpack(self._read(_SIZES.size)))
        return self._decode(text.decode())

    def _read(self, size: int) -> bytearray:
        content = bytearray(size)
        try:
            if self._reader.readinto(content) == size:
                return content
        except ConnectionError:
            pass
        raise BrokenLinkError("the other process is gone")

    def _set_aside(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind in "OV":
            raise JostleError(
                f"a policy in an interpreter of its own can't be sent {value!r:.80}. Fields must "
                "be text, numbers or NumPy arrays."
            )
        start = len(self._arrays)
        self._arrays += value.tobytes()
        return {_ARRAY: (value.shape, value.dtype.str, start, isinstance(value, np.generic))}

    def _put_back(self, entries: dict[str, Any]) -> Any:
        if _ARRAY not in entries:
            return entries
        shape, dtype, start, is_scalar = entries[_ARRAY]
        array: Any = np.ndarray(shape, dtype, self._arrays, start).copy()  # To align it.
        return array[()] if is_scalar else array
