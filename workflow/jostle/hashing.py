"""Canonical JSON, and the hashes that identities and digests are made of."""

import hashlib
import json
from typing import Any

import numpy as np


def canonical(value: Any) -> Any:
    """The same JSON value with whole floats as integers, so that 1 and 1.0 hash alike."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, dict):
        return {str(key): canonical(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [canonical(item) for item in value]
    return value


def canonical_json(value: Any) -> str:
    return json.dumps(canonical(value), sort_keys=True, separators=(",", ":"), allow_nan=False)


def content_hash(value: Any) -> str:
    return hashlib.sha256(canonical_json(value).encode()).hexdigest()


def digest(value: Any) -> str:
    """A short fingerprint of an array, or of anything else that an observation holds."""
    array = np.asarray(value)
    content = repr(value).encode() if array.dtype.hasobject else array.tobytes()
    return hashlib.sha256(repr(array.shape).encode() + content).hexdigest()[:16]
