"""Finding an effect by its type. A bundled one is the module of that name in a folder here."""

import functools
import importlib
import inspect
from pathlib import Path

from jostle.effects.effect import Effect, Transform, WorldEffect
from jostle.errors import JostleError, options
from jostle.loading import load


@functools.cache
def bundled_modules() -> dict[str, str]:
    """Each bundled effect's module, by type. Modules starting with `_` hold shared code."""
    return {
        path.stem: f"{__package__}.{path.parent.name}.{path.stem}"
        for path in sorted(Path(__file__).parent.glob("*/[a-z]*.py"))
    }


@functools.cache
def _bundled_effect(name: str) -> type[Effect]:
    module = importlib.import_module(bundled_modules()[name])
    effect: type[Effect] = getattr(module, name.title().replace("_", ""))
    return effect


def bundled_effects() -> dict[str, type[Effect]]:
    return {name: _bundled_effect(name) for name in bundled_modules()}


@functools.cache
def find_effect(name: str) -> type[Effect]:
    if name in bundled_modules():
        return _bundled_effect(name)
    if ":" not in name:
        raise JostleError(f"There is no effect '{name}'. {options(name, bundled_modules())}")
    effect = load(name)
    if not (isinstance(effect, type) and issubclass(effect, WorldEffect | Transform)):
        raise JostleError(
            f"'{name}' must be a subclass of WorldEffect, ObservationTransform, PictureTransform "
            "or ActionTransform, from jostle.effects."
        )
    if inspect.isabstract(effect):
        raise JostleError(f"'{name}' must define {', '.join(sorted(effect.__abstractmethods__))}.")
    if effect.level is not None and effect.level not in effect.arguments:
        raise JostleError(f"The level of '{name}', '{effect.level}', isn't one of its arguments.")
    return effect
