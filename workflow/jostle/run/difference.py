"""Where two plays of one episode part."""

from base64 import b64decode

import numpy as np

from jostle.store.rows import BINARY, Row

OTHER_ACTION = "the policy chose another action"


def as_stored(outcome: Row) -> Row:
    """An outcome that a player gave, with its binary columns as the store gives them."""
    return outcome | {name: b64decode(outcome.get(name, "")) for name in BINARY}


def difference(stored: Row, again: Row) -> str | None:
    """How an episode that was played again differs from a stored one, or None if it doesn't."""
    if again["status"] == "error":
        return f"it now ends in an error: {again['reason']}"
    if again["start_digest"] != stored["start_digest"]:
        return "they part at the start: the scene was reset to another state"
    action, state = (_first_difference(stored, again, name) for name in BINARY)
    if action is not None and (state is None or action <= state):
        return f"they part at step {action}: {OTHER_ACTION}"
    if state is not None:
        return f"they part at step {state}: the same action led to another state"
    for name in ("steps", "success", "status", "trajectory_digest"):
        if again[name] != stored[name]:
            return f"`{name}` was {stored[name]}, and is now {again[name]}"
    return None


def _first_difference(one: Row, other: Row, column: str) -> int | None:
    """The first step, among those that both took, at which a column of two rows differs."""
    if not (steps := min(one["steps"], other["steps"])):
        return None
    first, second = (
        np.frombuffer(row[column], np.uint8).reshape(row["steps"], -1)[:steps]
        for row in (one, other)
    )
    differing = np.flatnonzero((first != second).any(axis=1))
    return int(differing[0]) if len(differing) else None
