"""Reading the keys of one of RoboTwin's task configs, which are written for PyYAML.

Each value is checked when it is read, since RoboTwin's files leave anything in keys that are off.
"""

import difflib
import re
from collections.abc import Collection
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from jostle.errors import JostleError, options
from jostle.study.yaml_file import Keys, YamlFile, YesOrNo

Amount = Annotated[float, Field(strict=True, ge=0, lt=1e300, allow_inf_nan=False)]
Rate = Annotated[Amount, Field(le=1)]
Whole = Annotated[int, BeforeValidator(TypeAdapter(Amount).validate_python)]
_PERTURBING = re.compile("random|noise|ablation|perturb|augment|_plus")


class Section:
    """A mapping in the file. An absent mapping counts as empty."""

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
        if value not in (None, False, True):  # pydantic would read 'false'; to RoboTwin it is on.
            raise self.fault(key, f"must be true or false, without quotes, not {value!r}.")
        return bool(value)

    def read(self, key: str, kind: Any, default: Any = None, **bounds: Any) -> Any:
        """The key's value as `kind`, within Field's `bounds`. With no default it is required."""
        if (value := self.get(key, default)) is None:
            raise self.fault(key, "is missing, and has no default.")
        try:
            return TypeAdapter(Annotated[kind, Field(**bounds)]).validate_python(value)
        except ValidationError as error:
            fault = error.errors()[0]
            rule = fault["msg"].replace("Input should", "must")
            raise self.fault(key, f"{rule}, not {fault['input']!r}.") from None

    def ends(self, low: str, high: str, kind: Any, defaults: Any, **bounds: Any) -> list[Any]:
        """A range whose ends are two keys."""
        first = self.read(low, kind, defaults[0], **bounds)
        if first > (last := self.read(high, kind, defaults[1], **bounds)):
            raise self.fault(low, f"is {first:g}, which is above `{high}`, {last:g}.")
        return [first, last]

    def span(self, key: str, kind: Any, default: Any = None) -> list[float]:
        """A range in one key."""
        ends: list[float] = self.read(key, list[kind], default)
        if len(ends) != 2 or ends[0] > ends[1]:
            raise self.fault(key, f"must be [low, high], not {ends}.")
        return ends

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
        """Refuse the unknown keys that are on and look meant to perturb. Ignore the others."""
        for key in (key for key in self.content if key not in known and self.is_on(key)):
            if key in nested:
                raise self.fault(key, "belongs under `domain_randomization`. Indent it there.")
            if _PERTURBING.search(key) or difflib.get_close_matches(key, known, cutoff=0.85):
                raise self.fault(key, f"isn't a key that Jostle knows. {options(key, known)}")


def _as_pyyaml(value: Any) -> Any:
    return value.lower() in ("yes", "on") if isinstance(value, YesOrNo) else value
