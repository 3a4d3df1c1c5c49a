"""Acting on a library when it is imported, since importing it ahead of time would cost seconds."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

Execute = Callable[[ModuleType], None]


@dataclass(frozen=True)
class _Hook:
    module: str
    wrapper: Callable[[ModuleType, Execute], None]

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != self.module:
            return None
        found = (other.find_spec(name, path) for other in sys.meta_path if other is not self)
        spec: Any = next(filter(None, found), None)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: self.wrapper(module, execute)
        return spec


def around_import(module: str, wrapper: Callable[[ModuleType, Execute], None]) -> None:
    """Have a module's import call `wrapper` with the module and the function that executes it."""
    if (hook := _Hook(module, wrapper)) not in sys.meta_path:
        sys.meta_path.insert(0, hook)


@dataclass(frozen=True)
class _Absent:
    module: str

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name == self.module:
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)


def do_without(module: str) -> None:
    """Have a module seem not to be installed, to libraries that import it only if they can."""
    sys.meta_path.insert(0, _Absent(module))
