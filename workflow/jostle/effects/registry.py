"""Finding an effect by its type. A bundled one is the module of that name in a folder here."""

import functools
import importlib
import inspect
from pathlib import Path

from jostle.effects.effect import Effect, Transform, WorldEffect
from jostle.effects.ranges import Range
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
    if not (
        isinstance(effect.ranges, tuple | list) and all(isinstance(r, Range) for r in effect.ranges)
    ):
        raise JostleError(f"The `ranges` of '{name}' must be a tuple, such as (Range(0.5),).")
    for each in effect.ranges:
        key = each.key or effect.level
        if each.harsh is not None and key not in (*effect.arguments, "probability"):
            raise JostleError(
                f"A range of '{name}' sets none of its arguments. Give the effect a `level`, or "
                "the range a `key`."
            )
    if len({(each.on, each.name) for each in effect.ranges}) < len(effect.ranges):
        raise JostleError(f"Two ranges of '{name}' have the same targets. Give each a `name`.")
    return effect
