"""A policy's `inputs`: the keys that it gets, and what of the observation goes into each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.errors import JostleError, options
from jostle.policies.wiring import resize
from jostle.scenes.scene import PICTURE_PREFIX

Keys = tuple[str, ...]

MOST_PIXELS_A_SIDE = 4096
FLIPS = {"horizontal": (1,), "vertical": (0,), "both": (0, 1)}
DTYPES = ("float32", "float64")
PICTURE_OPTIONS = ("flip", "channels", "size", "stretch", "channels_first")


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(type(item) is kind for item in value)


def _is_size(value: Any) -> bool:
    if not (isinstance(value, dict) and value.keys() == {"width", "height"}):
        return False
    return all(type(side) is int and 0 < side <= MOST_PIXELS_A_SIDE for side in value.values())


OPTIONS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "from": (lambda value: _is_list_of(value, str), "a field, or a list of fields to join"),
    "indices": (lambda value: _is_list_of(value, int), "a list of whole numbers"),
    "dtype": (lambda value: value in DTYPES, " or ".join(DTYPES)),
    "flip": (lambda value: value in list(FLIPS), "horizontal, vertical or both"),
    "channels": (lambda value: value == "bgr", "rgb or bgr"),
    "size": (_is_size, f"1 to {MOST_PIXELS_A_SIDE} pixels, as a number or {{width, height}}"),
    "stretch": (lambda value: value is True, "true or false"),
    "channels_first": (lambda value: value is True, "true or false"),
    "if_asked": (lambda value: isinstance(value, str), "a setting's name, such as send_state"),
}
RULE_KEYS = {*OPTIONS, "value"} - {"channels"}
"""The keys that tell a rule from a group. A group could hold `channels` before a rule could."""


@dataclass(frozen=True)
class Input:
    keys: Keys
    """The input's path: the keys of the groups around it, and then its own."""
    rule: dict[str, Any]
    """The input's normalised rule: a constant's `value`, or `from` with non-default options."""

    @property
    def fields(self) -> list[str]:
        return list(self.rule.get("from", []))

    def is_sent(self, needs: Mapping[str, Any]) -> bool:
        """Whether it goes to a server whose greeting asks for these settings."""
        return "if_asked" not in self.rule or bool(needs.get(self.rule["if_asked"]))

    def faults(self) -> Iterator[str]:
        rule = self.rule
        if "value" in rule:
            if len(rule) > 1:
                yield "a constant has a `value` and nothing else."
            return
        for option, value in rule.items():
            if option not in OPTIONS:
                yield f"unknown key '{option}'. {options(option, OPTIONS)}"
            elif not OPTIONS[option][0](value):
                yield f"`{option}` must be {OPTIONS[option][1]}."
        if "from" not in rule:
            yield "name a field, as in {from: states}, or give a constant, as in {value: 3}."
        if "stretch" in rule and "size" not in rule:
            yield "`stretch` needs a `size`."

    def faults_on(self, offered: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
        """The input's faults against a scene's fields, each worded to follow the scene's name."""
        if lacking := [field for field in self.fields if field not in offered]:
            for name in lacking:
                hint = ", since its `cameras` lack it" if name.startswith(PICTURE_PREFIX) else ""
                yield f"has no field '{name}'{hint}. {options(name, offered)}"
            return
        rule, traits = self.rule, [offered[field] for field in self.fields]
        named, shapes = " and ".join(map(repr, self.fields)), [each["shape"] for each in traits]
        for option in filter(rule.__contains__, PICTURE_OPTIONS):
            if [len(shape) for shape in shapes] != [3]:
                yield f"has no picture in {named}, so `{option}` doesn't apply."
            elif option == "channels" and shapes[0][2] != 3:
                yield f"has no picture with 3 channels in {named}, so `channels` doesn't apply."
        if len(traits) > 1 or rule.keys() & {"indices", "dtype"}:
            if not all(each["numeric"] and len(each["shape"]) < 3 for each in traits):
                yield f"has text or a picture in {named}. Only numbers can be joined or converted."
                return
            count = sum(int(np.prod(shape)) for shape in shapes)
            if beyond := [n for n in rule.get("indices", ()) if not -count <= n < count]:
                yield f"has {count} numbers in {named}, so there is no index {beyond[0]}."

    def compute(self, values: list[Any]) -> Any:
        """The input's value, computed from the values of its fields."""
        rule = self.rule
        if "value" in rule:
            return rule["value"]
        value = np.concatenate(values, axis=None) if len(values) > 1 else values[0]
        if "indices" in rule:
            value = np.ravel(value)[rule["indices"]]
        if "dtype" in rule:
            value = np.asarray(value, rule["dtype"])
        if "flip" in rule:
            value = np.flip(value, FLIPS[rule["flip"]])
        if "channels" in rule:
            value = value[..., ::-1]
        if "size" in rule:
            if value.dtype != np.uint8:
                raise JostleError(f"`size` needs uint8, and '{self.fields[0]}' is {value.dtype}.")
            value = (resize.stretch if "stretch" in rule else resize.fit)(value, **rule["size"])
        if "channels_first" in rule:
            value = np.moveaxis(value, 2, 0)
        # torch refuses a flipped view, and two keys mustn't share a picture that may be written to.
        return value if rule.keys().isdisjoint(PICTURE_OPTIONS) else value.copy(order="C")


def read_inputs(declared: Mapping[str, Any], around: Keys = ()) -> list[Input]:
    """The inputs in their declared order, faulty ones included. A null value is left out."""
    inputs = []
    for key, item in declared.items():
        if isinstance(item, dict) and item and item.keys().isdisjoint(RULE_KEYS):
            inputs += read_inputs(item, (*around, key))
        elif item is not None:
            inputs.append(Input((*around, key), _one_spelling(item)))
    return inputs


def _one_spelling(item: Any) -> dict[str, Any]:
    rule = dict(item) if isinstance(item, dict) else {"from": item}
    if isinstance(rule.get("from"), str):
        rule["from"] = [str(rule["from"])]
    if type(rule.get("size")) is int:
        rule["size"] = dict.fromkeys(("width", "height"), rule["size"])
    for switch in ("stretch", "channels_first"):
        if rule.get(switch) is False:
            del rule[switch]
    if rule.get("channels") == "rgb":
        del rule["channels"]
    return rule


def identity(inputs: list[Input], is_ordered: bool) -> list[Any]:
    """The inputs' part of an id.

    Order always counts in a group, where servers tell pictures apart by it. With `is_ordered` it
    counts everywhere, as a class may join the values as they come.
    """
    listed = inputs if is_ordered else sorted(inputs, key=lambda each: each.keys[0])
    return [[each.keys, each.rule] for each in listed]
