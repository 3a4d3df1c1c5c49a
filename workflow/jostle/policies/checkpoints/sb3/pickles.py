"""Reading the pickles in and beside an agent's file, whichever gym and NumPy wrote them."""

import io
import pickle
from typing import Any

import numpy as np

_PLAIN_DATA = {
    ("collections", "OrderedDict"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy.core.multiarray", "_reconstruct"),
    ("numpy.core.multiarray", "scalar"),
    ("numpy.core.numeric", "_frombuffer"),
}
_GENERATORS = ("numpy.random", "gym.utils.seeding", "gymnasium.utils.seeding")


class Inert:
    """Stands in for a pickled object. It has that object's attributes, and none of its code."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {})


class _Generator(np.random.Generator):
    """Stands in for a space's random generator, whose pickle changes with NumPy."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(np.random.PCG64(0))

    def __setstate__(self, state: Any) -> None:
        pass


class _Updating(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(_GENERATORS):
            return _Generator
        if module.startswith("gym.spaces"):
            module = "gymnasium.spaces"
        elif np.__version__.startswith("1."):
            module = module.replace("numpy._core", "numpy.core")
        else:
            module = module.replace("numpy.core", "numpy._core")
        return super().find_class(module, name)


class _Looking(_Updating):
    def find_class(self, module: str, name: str) -> Any:
        if (module.replace("numpy._core", "numpy.core"), name) in _PLAIN_DATA:
            return super().find_class(module, name)
        return Inert


def load(content: bytes) -> Any:
    """The pickled object, with Gymnasium's spaces in place of gym's. This runs its code."""
    return _Updating(io.BytesIO(content)).load()


def look(content: bytes) -> Any:
    """The pickled arrays and containers, with an `Inert` for every other object."""
    return _Looking(io.BytesIO(content)).load()
