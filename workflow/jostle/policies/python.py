"""A user's Python class as a policy."""

import copy
import gc
from collections.abc import Callable, Mapping
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from jostle.errors import JostleError, describe
from jostle.loading import load
from jostle.policies.policy import Policy, PolicyError, PolicySettings
from jostle.seeding import seed_global_generators

WEIGHTS_BYTES = 1 << 20
MOST_BYTES_RESTORED = 1 << 28


class PythonPolicy(Policy):
    def __init__(self, settings: PolicySettings, instance: Any) -> None:
        super().__init__(settings)
        if not callable(getattr(instance, "act", None)):
            raise JostleError(f"'{settings.python}' has no method `act(self, observation)`.")
        self.instance = instance
        self.snapshot = None if hasattr(instance, "reset") else Snapshot(instance)

    @classmethod
    def build(cls, settings: PolicySettings) -> "PythonPolicy":
        policy_class = load(str(settings.python))
        seed_global_generators(0)  # So that weights drawn here are the same in every worker.
        try:
            instance = policy_class(**settings.args)
        except (Exception, SystemExit) as error:
            raise JostleError(f"Can't build '{settings.python}': {describe(error)}") from error
        return cls(settings, instance)

    def begin(self, seed: int) -> None:
        if self.snapshot:
            self.snapshot.restore()
        else:
            _blaming_the_policy(self.instance.reset, seed)

    def act(self, observation: Mapping[str, Any]) -> Any:
        return _blaming_the_policy(self.instance.act, observation)


def _blaming_the_policy(method: Callable[[Any], Any], argument: Any) -> Any:
    try:
        return method(argument)
    except JostleError:
        raise
    except (Exception, SystemExit) as error:
        raise PolicyError(f"the policy raised {describe(error)}") from error


class Snapshot:
    """The attributes of a policy that has no `reset`, so that its memory ends with the episode.

    Weights, and what can't be copied (a socket, a lock), are shared instead. A large NumPy array
    could be weights or past frames, so its content is put back, or else it is made read-only.
    """

    def __init__(self, instance: Any) -> None:
        self.attributes: dict[str, Any] = getattr(instance, "__dict__", {})
        weights = _weights(self.attributes)
        self.shared = {id(item): item for item in [instance, *weights]}
        self.contents = _contents([item for item in weights if isinstance(item, np.ndarray)])
        for value in self.attributes.values():
            try:
                self._copy(value)
            except Exception:
                self.shared[id(value)] = value
        self.initial = self._copy(self.attributes)

    def _copy(self, value: Any) -> Any:
        return copy.deepcopy(value, dict(self.shared))

    def restore(self) -> None:
        self.attributes.clear()
        self.attributes.update(self._copy(self.initial))
        for array, content in self.contents:
            np.copyto(array, content)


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
