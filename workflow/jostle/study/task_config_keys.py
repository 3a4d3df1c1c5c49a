"""Reading the keys of one of RoboTwin's task configs, which are written for PyYAML."""

import difflib
import math
import re
from collections.abc import Collection
from typing import Any

from jostle.effects.arguments import Number
from jostle.errors import JostleError, options
from jostle.study.yaml_file import Keys, YamlFile, YesOrNo

_PERTURBING = re.compile("random|noise|ablation|perturb|augment|_plus")


class Section:
    """A mapping in the file. One that is absent is empty."""

    def __init__(self, file: YamlFile, keys: Keys, content: Any) -> None:
        self.file, self.keys = file, keys
        if not isinstance(content, dict | None):
            name = f"`{keys[-1]}`" if keys else "a task config"
            raise JostleError(f"{file.where(keys)}: {name} must be a mapping of keys to values.")
        self.content: dict[str, Any] = content or {}

    def __getitem__(self, key: str) -> "Section":
        return Section(self.file, (*self.keys, key), self.content.get(key))

    def fault(self, key: str, message: str) -> JostleError:
        keys = (*self.keys, key)
        return JostleError(f"{self.file.where(keys)}: `{'.'.join(map(str, keys))}` {message}")

    def get(self, key: str, default: Any = None) -> Any:
        value = self.content.get(key)
        return default if value is None else value

    def switch(self, key: str, default: bool = False) -> bool:
        value = _as_pyyaml(self.content.get(key, default))
        if value not in (None, False, True):
            raise self.fault(key, f"must be true or false, without quotes, not {value!r}.")
        return bool(value)

    def number(self, key: str, default: float | None, **bounds: Any) -> Any:
        """Not negative, unless `bounds` says otherwise. Without a default it must be there."""
        bounds.setdefault("minimum", 0)
        kind, value = Number(**bounds), self.get(key, default)
        if value is None:
            raise self.fault(key, f"is missing. Give it {kind.expected}.")
        if not kind.accepts(value):
            raise self.fault(key, f"must be {kind.expected}, not {value!r}.")
        return kind.convert(value)

    def rate(self, key: str, default: float | None) -> float:
        return float(self.number(key, default, maximum=1))

    def ends(self, low: str, high: str, defaults: Any = (None, None), **bounds: Any) -> list[Any]:
        """A range that two keys give."""
        ends = [self.number(low, defaults[0], **bounds), self.number(high, defaults[1], **bounds)]
        if ends[0] > ends[1]:
            raise self.fault(low, f"is {ends[0]:g}, which is above `{high}`, {ends[1]:g}.")
        return ends

    def span(self, key: str, default: Any = None, maximum: float = math.inf) -> list[float]:
        """A range that one key gives."""
        kind, ends = Number(minimum=0, maximum=maximum), self.get(key, default)
        is_pair = isinstance(ends, list) and len(ends) == 2 and all(map(kind.accepts, ends))
        if not is_pair or ends[0] > ends[1]:
            raise self.fault(key, f"must be [low, high], each {kind.expected}, not {ends!r}.")
        return [float(end) for end in ends]

    def choose(self, key: str, value: Any, known: Collection[str]) -> str:
        if not isinstance(value, str) or value not in known:
            raise self.fault(key, f"can't be {value!r}. {options(str(value), known)}")
        return value

    def is_on(self, key: str) -> bool:
        return bool(_as_pyyaml(self.content.get(key)))

    def allow(self, *known: str) -> "Section":
        """Refuse any other key that is on."""
        for key in self.content:
            if key not in known and self.is_on(key):
                raise self.fault(key, f"isn't a key that Jostle knows. {options(key, known)}")
        return self

    def refuse_strays(self, known: Collection[str], nested: Collection[str]) -> None:
        """Where other keys are ignored, refuse those that are on and were meant to perturb."""
        for key in self.content:
            if key in known or not self.is_on(key):
                continue
            if key in nested:
                raise self.fault(key, "belongs under `domain_randomization`. Indent it there.")
            if _PERTURBING.search(key) or difflib.get_close_matches(key, known, cutoff=0.85):
                raise self.fault(key, f"isn't a key that Jostle knows. {options(key, known)}")


def _as_pyyaml(value: Any) -> Any:
    return value.lower() in ("yes", "on") if isinstance(value, YesOrNo) else value
