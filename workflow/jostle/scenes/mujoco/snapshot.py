"""A copy of everything in a model that is edited at run time."""

from collections.abc import Collection
from typing import Any

import mujoco
import numpy as np

# Assets run to many megabytes. Whatever edits one puts it back itself.
ASSETS = ("mesh_", "tex_", "bvh_", "oct_", "hfield_", "skin_", "name", "paths", "text_", "plugin")
PROPERTIES = [
    name
    for name, member in vars(mujoco.MjModel).items()
    if isinstance(member, property) and not name.startswith(("_", *ASSETS))
]


class Snapshot:
    def __init__(self, model: Any) -> None:
        self._model = model
        arrays = {name: getattr(model, name) for name in PROPERTIES}
        self._arrays = {
            name: (array, array.copy())
            for name, array in arrays.items()
            if isinstance(array, np.ndarray) and array.size and array.flags.writeable
        }
        statistics = ("meaninertia", "meanmass", "meansize", "extent", "center")
        self._statistics = {name: np.copy(getattr(model.stat, name)) for name in statistics}

    def restore(self, but: Collection[str] = ()) -> None:
        for name, (array, saved) in self._arrays.items():
            if name not in but:
                array[...] = saved
        for name, value in self._statistics.items():
            setattr(self._model.stat, name, value)
