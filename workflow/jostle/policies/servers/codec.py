"""Messages as msgpack, with arrays as each protocol spells them. Nothing is unpickled."""

from collections.abc import Callable
from typing import Any

import msgpack
import numpy as np

from jostle.errors import JostleError, describe

NUMBERS = "biuf"


def pack_openpi(message: Any) -> bytes:
    def encode(value: Any) -> dict[bytes, Any]:
        if isinstance(value, np.generic):
            return {b"__npgeneric__": True, b"data": value.item(), b"dtype": value.dtype.str}
        return {key.encode(): item for key, item in _array(value).items()}

    return _pack(message, encode)


def pack_vla_eval(message: Any) -> bytes:
    """Encode a message for vla-eval. Pictures go as arrays, which it reads faster than PNG."""

    def encode(value: Any) -> Any:
        return value.item() if isinstance(value, np.generic) else _array(value)

    return _pack(message, encode)


def _pack(message: Any, encode: Callable[[Any], Any]) -> bytes:
    def checked(value: Any) -> Any:
        if not (isinstance(value, np.ndarray | np.generic) and value.dtype.kind in NUMBERS):
            raise JostleError(
                f"the observation holds {getattr(value, 'dtype', type(value).__name__)} values, "
                "which can't be sent. Choose the server's fields with `inputs`."
            )
        return encode(value)

    return bytes(msgpack.packb(message, default=checked))


def _array(value: Any) -> dict[str, Any]:
    content = {"data": value.tobytes(), "dtype": value.dtype.str, "shape": value.shape}
    return {"__ndarray__": True, **content}


def unpack(data: bytes) -> dict[Any, Any]:
    """Decode a message of either protocol. An array that holds no numbers stays encoded."""
    try:
        message = msgpack.unpackb(data, object_hook=_decode, strict_map_key=False)
    except (ValueError, TypeError, KeyError, OverflowError, msgpack.UnpackException) as error:
        raise JostleError(f"the server's reply can't be read ({describe(error)}).") from None
    if not isinstance(message, dict):
        raise JostleError(f"the server's reply is a {type(message).__name__}, not a map.")
    return message


def _decode(item: dict[Any, Any]) -> Any:
    if b"__npgeneric__" in item:
        return item[b"data"]
    if b"__ndarray__" in item:
        data, dtype, shape = item[b"data"], item[b"dtype"], item[b"shape"]
    elif "__ndarray__" in item:
        data, dtype, shape = item["data"], item["dtype"], item["shape"]
    else:
        return item
    return np.frombuffer(data, dtype).reshape(shape) if np.dtype(dtype).kind in NUMBERS else item
