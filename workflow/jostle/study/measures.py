"""The keys of a scene that say what is measured, and how success is judged from it."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, TypeAdapter, model_validator

from jostle.errors import options
from jostle.study.model import Model, Name, Real, Reference

DEFAULT_MEASURES: dict[str, dict[str, Any]] = {
    "return": {"better": "higher", "range": [None, None]},
    "steps": {"better": "lower", "range": [0, None]},
    "roughness": {"better": "lower", "range": [0, None]},
    "collision_force": {"better": "lower", "range": [0, None]},
    "progress": {"better": "higher", "range": [0, 1]},
}
"""The measures that every scene has a column for, as episodes.parquet describes them."""
OTHER_COLUMNS = frozenset(
    """episode scenario base scene task set condition policy seed perturbation_count level axis
    perturbation fixed searched wave waves status reason success start_digest trajectory_digest
    params variations simulator scene_files reset_seed factors loaded reproducible failure
    ends_at_success hunted format""".split()  # noqa: SIM905
)
"""The names that a run's tables use for other things."""


def _measure_name(name: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w*", name):
        raise ValueError(f"'{name}' can't name a column. Use letters, digits and _")
    if name.casefold() in OTHER_COLUMNS | DEFAULT_MEASURES.keys():
        raise ValueError(f"the results already have a column '{name.casefold()}'. Rename it")
    return name


MeasureName = Annotated[str, AfterValidator(_measure_name)]


class Measure(Model):
    info: Name | None = None
    """A key of the `info` that each step gives."""
    python: Reference | None = None
    """A function of the scene, as `module:name`, which is called after each step."""
    take: Literal["last", "max", "min", "mean", "sum"] = "last"
    """How the steps' values become the episode's."""
    better: Literal["higher", "lower"] = "higher"
    """`higher` or `lower`."""
    range: tuple[Real, Real] | None = None
    """The lowest and highest possible value. By default, from 0 to the extreme that was seen."""

    @model_validator(mode="after")
    def _is_sound(self) -> "Measure":
        if bool(self.info) == bool(self.python):
            raise ValueError("give exactly one of `info` and `python`")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("`range` must be [low, high], with the low end first")
        return self

    @property
    def about(self) -> dict[str, Any]:
        """What episodes.parquet says of it."""
        return {"better": self.better, "range": list(self.range or (None, None))}


class Threshold(Model):
    measure: Name
    """`return`, `steps`, another default measure, or one of the scene's own."""
    at_least: Real | None = None
    """The lowest value that is a success."""
    at_most: Real | None = None
    """The highest value that is a success."""

    @model_validator(mode="after")
    def _can_be_met(self) -> "Threshold":
        if self.at_least is None and self.at_most is None:
            raise ValueError("give `at_least` or `at_most`")
        if self.at_least is not None and not self.is_met_by(self.at_least):
            raise ValueError("`at_least` is above `at_most`, so nothing could succeed")
        return self

    def is_met_by(self, value: float) -> bool:
        is_enough = self.at_least is None or value >= self.at_least
        return is_enough and (self.at_most is None or value <= self.at_most)


def _success(value: Any) -> Any:
    """Check the form that was meant, so that a fault isn't reported once for each form."""
    if value is None or value is False:
        return value
    if value is True or isinstance(value, list):
        raise ValueError("must be a key of `info`, {measure: return, at_least: 1000}, or false")
    kind: Any = Threshold if isinstance(value, dict | Threshold) else Name
    return TypeAdapter(kind).validate_python(value)


Success = Annotated[Name | Threshold | Literal[False] | None, BeforeValidator(_success)]


def check_measure(name: str, own: Iterable[str]) -> None:
    if name not in (known := [*DEFAULT_MEASURES, *own]):
        raise ValueError(f"there is no measure '{name}'. {options(name, known)}")
