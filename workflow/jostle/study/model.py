"""What the models of both files share: their value types, and how their faults are worded."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from jostle.errors import JostleError, counted, options
from jostle.study.yaml_file import YamlFile, YesOrNo

MOST_FAULTS_LISTED = 20
_REFERENCE = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*:[A-Za-z_]\w*")


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_empty_blocks(cls, given: Any) -> Any:
        """Drop blocks whose entries are all commented out, which YAML reads as null."""
        if not isinstance(given, dict):
            return given
        fields = cls.model_fields.items()
        blocks = {
            name for name, f in fields if f.default in ([], {}) or isinstance(f.default, Model)
        }
        return {key: item for key, item in given.items() if item is not None or key not in blocks}


def _name(value: Any) -> Any:
    if isinstance(value, float | bool):
        raise ValueError(f"YAML reads this as {value}, not as a name. Quote it")
    return str(value) if isinstance(value, int | str) else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _distinct(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError(f"'{max(names, key=names.count)}' is listed twice")
    return names


def _unambiguous(value: Any) -> Any:
    if isinstance(value, YesOrNo):
        raise ValueError(f"`{value}` could be text or a boolean. Write true or false, or quote it")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"must be finite, not {value}")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _unambiguous(item)
    return value


def reference(text: str) -> str:
    if not _REFERENCE.fullmatch(text):
        raise ValueError(f"'{text}' must have the form `module:Name`, as in `my_policy:Policy`")
    return text


Name = Annotated[str, Field(min_length=1), BeforeValidator(_name, json_schema_input_type=str | int)]
Names = Annotated[
    list[Name],
    BeforeValidator(_as_list, json_schema_input_type=Name | list[Name]),
    AfterValidator(_distinct),
]
Reference = Annotated[str, AfterValidator(reference)]
Whole = Annotated[int, Field(ge=0), BeforeValidator(_not_boolean)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_not_boolean)]
Real = Annotated[float, BeforeValidator(_not_boolean)]
Positive = Annotated[Real, Field(gt=0)]
Value = Annotated[Any, AfterValidator(_unambiguous)]
"""A value that is passed on to the user's code or the simulator as it is."""


class UpTo(Model):
    up_to: Annotated[Count, Field(ge=2)]
    """The most seeds. They run in waves, which stop when every candidate is decided."""


def _seed_count(value: Any) -> Any:
    """Check the form that was meant, so that a fault isn't reported once for each form."""
    return TypeAdapter(UpTo if isinstance(value, dict | UpTo) else Count).validate_python(value)


SeedCount = Annotated[Count | UpTo, BeforeValidator(_seed_count)]

SomeModel = TypeVar("SomeModel", bound=Model)


def refusal(faults: Sequence[str]) -> JostleError:
    faults = list(dict.fromkeys(faults))
    if len(faults) == 1:
        return JostleError(faults[0])
    lines = [f"The study has {counted(len(faults), 'fault')}:", *faults[:MOST_FAULTS_LISTED]]
    if len(faults) > MOST_FAULTS_LISTED:
        lines.append(f"and {len(faults) - MOST_FAULTS_LISTED} more.")
    return JostleError("\n- ".join(lines))


def parse(model: type[SomeModel], file: YamlFile, content: Any) -> SomeModel:
    try:
        return model.model_validate(content or {})
    except ValidationError as error:
        raise refusal([_fault(model, file, detail) for detail in error.errors()]) from None


def _fault(model: type[Model], file: YamlFile, detail: Any) -> str:
    keys = detail["loc"]
    in_set = _set_at(file, keys)
    label = ".".join(map(str, keys[2:] if in_set and keys[2:] else keys)) or "the file"
    match detail["type"]:
        case "extra_forbidden":
            known = _model_at(model, keys[:-1]).model_fields
            message = f"unknown key '{keys[-1]}'. {options(keys[-1], known)}"
        case "missing":
            message = f"`{label}` is required."
        case "model_type" | "dict_type":
            message = f"{label} must hold keys with their values."
        case _:
            text = detail["msg"].removeprefix("Value error, ").replace("Input should", "must")
            message = f"{label}: {text.rstrip('.')}" + ("" if text.endswith("?") else ".")
    return f"{file.where(keys)}: {in_set}{message}"


def _set_at(file: YamlFile, keys: Sequence[str | int]) -> str:
    match keys:
        case ("scenario_sets", int(place), *_):
            match file.content["scenario_sets"][place]:
                case {"id": str(name) | int(name)}:
                    return f"set '{name}': "
    return ""


def _model_at(model: type[Model], keys: Sequence[str | int]) -> type[Model]:
    expects_field = True
    for key in keys:
        if not expects_field:
            expects_field = True
            continue
        annotation = model.model_fields[str(key)].annotation
        model = _models_in(annotation)[0]
        expects_field = annotation is model
    return model


def _models_in(annotation: Any) -> list[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return [annotation]
    return [model for part in get_args(annotation) for model in _models_in(part)]
