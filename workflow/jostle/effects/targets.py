"""Which of a scene's targets a range is for, and which of them belong together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from jostle.effects.words import PLACE, differences
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import PICTURE_PREFIX

Traits = dict[str, Any]


@dataclass(frozen=True)
class Targets:
    """Some of the targets of one kind."""

    kind: str
    words: str
    """What they are. It also names a group whose members' names have nothing in common."""
    where: Callable[[str, Traits], Any] = lambda name, traits: True
    grouped: Literal["together", "alike", "apart"] = "alike"
    """Which are tried as one first: all, those whose names differ in a side or number, or none."""

    def groups(self, offered: Capabilities) -> dict[str, list[str]]:
        """The targets that a scene has, by their group's name."""
        known = offered.offers.get(self.kind, {})
        groups: dict[str, list[str]] = {}
        for name in sorted(name for name in known if self.where(name, known[name])):
            key = {"together": self.words, "alike": PLACE.sub("*", name), "apart": name}
            groups.setdefault(key[self.grouped], []).append(name)
        return {_pattern(names) or key: names for key, names in groups.items()}


def _pattern(names: list[str]) -> str:
    """Names that are alike, with a star wherever they differ: `*_calf`. Empty if unlike."""
    pieces = differences(names)
    return "".join(piece[0] if len(piece) == 1 else "*" for piece in pieces)


def is_picture(name: str, traits: Traits) -> bool:
    return name.startswith(PICTURE_PREFIX)


def _is_reading(name: str, traits: Traits) -> bool:
    return traits["numeric"] and not is_picture(name, traits)


PICTURES = Targets("field", "pictures", is_picture, "together")
READINGS = Targets("field", "numeric fields", _is_reading, "together")
EACH_READING = Targets("field", "each numeric field", _is_reading, "apart")
MAIN_CAMERA = Targets("camera", "the main camera", lambda _, traits: traits.get("main"), "apart")
OBJECTS = Targets(
    "body", "loose objects", lambda _, traits: traits.get("role") == "object", "together"
)
BASES = Targets(
    "body", "a mobile robot's base", lambda _, traits: traits.get("role") == "base", "apart"
)
