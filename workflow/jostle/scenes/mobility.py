"""The directions in which joints let a body move, worked out from its Jacobian.

A Jacobian is shaped (6, n). Each column is the linear and the angular velocity that one degree of
freedom gives the body's centre of mass, in order from the root to the body. A set of directions is
an array of orthonormal rows.
"""

from typing import Any

import numpy as np

from jostle.scenes.scene import Array

NEGLIGIBLE = 1e-5
"""A lever arm in metres, or a sine, that counts as zero. PhysX rounds to single precision."""


def span(vectors: Any) -> Array:
    """The directions that some vectors span, each with its largest component positive."""
    _, sizes, rows = np.linalg.svd(np.reshape(vectors, (-1, 3)), full_matrices=False)
    rows = rows[sizes > NEGLIGIBLE]
    signs = np.sign(rows[np.arange(len(rows)), abs(rows).argmax(axis=1)])
    return np.array(rows * signs[:, None] + 0.0)


def is_across(vector: Any, directions: Any) -> bool:
    """Whether a vector has no component along any of the directions."""
    along = np.reshape(directions, (-1, 3)) @ vector
    return bool(np.linalg.norm(along) <= NEGLIGIBLE * np.linalg.norm(vector))


def only_line(directions: Array) -> Array | None:
    """The one line to draw a direction on, or None if the whole horizontal plane is available.

    It is the horizontal line among the directions, or else their only one. Without any, it is zero.
    """
    if len(directions) < 2:
        return np.array(directions.sum(axis=0))
    if len(directions) == 3:
        return None
    lines = span(np.cross(np.cross(*directions), [0, 0, 1]))
    return np.array(lines[0]) if len(lines) else None


def mobility_traits(jacobian: Array) -> dict[str, Any]:
    """A body's traits `travels`, `turns` and `on_a_line`, which `Bodies` describes."""
    travels = turns = np.zeros((0, 3))
    for column in jacobian.T[jacobian.any(axis=0)][::-1]:
        shift, axis = column[:3], column[3:]
        travels, turns = _swept([*travels, shift], axis), _swept([*turns, axis], axis)
    return {
        "travels": travels.tolist(),
        "turns": turns.tolist(),
        "on_a_line": only_line(span(jacobian[:3].T)) is not None,
    }


def _swept(vectors: list[Array], axis: Array) -> Array:
    """The directions that some vectors pass through as they turn about an axis."""
    quarter_turn = np.cross(axis, vectors)
    directions = span([*vectors, *quarter_turn, *np.cross(axis, quarter_turn)])
    return np.eye(3) if len(directions) == 3 else directions
