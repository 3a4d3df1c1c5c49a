"""Clearing the memory of a policy that has no `reset`, by putting its attributes back."""

import copy
import gc
from collections import deque
from contextlib import suppress
from types import FunctionType, GeneratorType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from jostle.errors import JostleError
from jostle.loading import is_users_class

WEIGHTS_BYTES = 1 << 20
MOST_BYTES_RESTORED = 1 << 28
CONTAINERS = (list, tuple, set, deque)


class Snapshot:
    """An instance's attributes as it was built: its `__dict__`, its slots and its class's data.

    Weights, and what can't be copied (a socket, a lock), are shared between episodes. A large
    NumPy array could be weights or past frames, so its content is put back, or else it is made
    read-only.
    """

    def __init__(self, instance: Any) -> None:
        self.instance = instance
        members = [
            (owner, name, value)
            for owner in type(instance).__mro__
            for name, value in vars(owner).items()
            if not name.endswith("__")
        ]
        self.slots = [slot for _, _, slot in members if isinstance(slot, MemberDescriptorType)]
        in_slots = {}
        for place, slot in enumerate(self.slots):
            with suppress(AttributeError):  # It is empty.
                in_slots[place] = slot.__get__(instance)
        in_class = {(owner, name): value for owner, name, value in members if _is_data(value)}
        state = getattr(instance, "__dict__", {}), in_slots, in_class

        weights = _weights(state)
        self.shared = {id(item): item for item in [instance, *weights]}
        self.contents = _contents([item for item in weights if isinstance(item, np.ndarray)])
        self._share_what_cant_be_copied(state, set())
        self.initial = self._copy(state)

    def restore(self) -> None:
        in_dict, in_slots, in_class = self._copy(self.initial)
        attributes = getattr(self.instance, "__dict__", {})
        attributes.clear()
        attributes.update(in_dict)
        for place, slot in enumerate(self.slots):
            with suppress(AttributeError):  # It is empty already, or read-only.
                if place in in_slots:
                    slot.__set__(self.instance, in_slots[place])
                else:
                    slot.__delete__(self.instance)
        for (owner, name), value in in_class.items():
            current = vars(owner).get(name)
            # A variable that has come to hold more than data caches a model, say.
            if current is not value and _is_data(current):
                setattr(owner, name, value)
        for array, content in self.contents:
            np.copyto(array, content)

    def _copy(self, value: Any) -> Any:
        return copy.deepcopy(value, dict(self.shared))

    def _can_copy(self, value: Any) -> bool:
        try:
            self._copy(value)
        except Exception:
            return False
        return True

    def _share_what_cant_be_copied(self, value: Any, entered: set[int]) -> None:
        """Share as little as possible: of a dict with a lock and a counter, only the lock."""
        if id(value) in entered or self._can_copy(value):
            return
        entered.add(id(value))
        if isinstance(value, GeneratorType):
            raise JostleError(
                f"{type(self.instance).__name__} holds a generator, which would carry on from the "
                "last episode. Give the class a method `reset(self, seed)` that makes it anew."
            )
        parts = _parts(value)
        for part in parts:
            self._share_what_cant_be_copied(part, entered)
        if not (parts and self._can_copy(value)):
            self.shared[id(value)] = value


def _parts(value: Any) -> list[Any]:
    """What a container or a user's object holds. A library's object isn't taken apart."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, CONTAINERS):
        return list(value)
    # Each discarded copy of an object with a finaliser would close what they share.
    if is_users_class(type(value)) and not hasattr(value, "__del__"):
        return list(getattr(value, "__dict__", {}).values())
    return []


def _is_data(value: Any, depth: int = 8) -> bool:
    """Whether it is made of numbers, text, small arrays and random generators alone."""
    if isinstance(value, np.ndarray):
        return value.nbytes <= WEIGHTS_BYTES
    if isinstance(value, (dict, *CONTAINERS)):
        return depth > 0 and all(_is_data(part, depth - 1) for part in _parts(value))
    return value is None or np.isscalar(value) or isinstance(value, np.random.Generator)


def _contents(arrays: list[Any]) -> list[tuple[Any, Any]]:
    contents, total = [], 0
    for array in sorted((a for a in arrays if a.flags.writeable), key=lambda a: a.nbytes):
        total += array.nbytes
        if total > MOST_BYTES_RESTORED or isinstance(array, np.memmap):
            array.flags.writeable = False
        else:
            contents.append((array, array.copy()))
    return contents


def _weights(root: Any) -> list[Any]:
    """The large arrays and the torch parameters that can be reached from `root`."""
    found, seen, pending = [], set(), [root]
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        if not hasattr(type(item), "nbytes"):
            pending.extend(gc.get_referents(item))
        elif type(item).__name__ == "Parameter" or item.nbytes > WEIGHTS_BYTES:
            found.append(item)
    return found
