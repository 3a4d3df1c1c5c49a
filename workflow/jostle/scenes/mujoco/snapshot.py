"""A copy of everything in a model that is edited at run time."""

import copy
from collections.abc import Collection
from typing import Any

import mujoco
import numpy as np

# Assets are left out, since they take many megabytes. Code that edits one must restore it.
ASSETS = ("mesh_", "tex_", "bvh_", "oct_", "hfield_", "skin_", "name", "paths", "text_", "plugin")


def _properties(struct: Any) -> list[str]:
    return [
        name
        for name, member in vars(struct).items()
        if isinstance(member, property) and not name.startswith(("_", *ASSETS))
    ]


MODEL, OPTIONS, STATISTICS = map(_properties, (mujoco.MjModel, mujoco.MjOption, mujoco.MjStatistic))


def editable_arrays(model: Any) -> dict[str, Any]:
    """Views of a model's writable arrays, by name. Keep them: finding them is the slow part."""
    arrays = {name: getattr(model, name) for name in MODEL}
    return {
        name: array
        for name, array in arrays.items()
        if isinstance(array, np.ndarray) and array.size and array.flags.writeable
    }


class Snapshot:
    def __init__(self, model: Any, arrays: dict[str, Any]) -> None:
        self._arrays = {name: (array, array.copy()) for name, array in arrays.items()}
        self._settings = [
            (struct, name, copy.copy(getattr(struct, name)))
            for struct, names in ((model.opt, OPTIONS), (model.stat, STATISTICS))
            for name in names
        ]

    def restore(self, but: Collection[str] = ()) -> None:
        for name, (array, saved) in self._arrays.items():
            if name not in but:
                array[...] = saved
        for struct, name, value in self._settings:
            setattr(struct, name, value)
