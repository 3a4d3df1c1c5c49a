"""Which of a scene's targets a range is for, and which of them belong together."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import PICTURE_PREFIX

Traits = dict[str, Any]

# A number, a side, or a leg's code such as FR or LH, as a word of a name.
_PLACE = re.compile(
    r"\d+|(?<![a-z])(left|right|front|rear|back|hind|[fhrb][lr]|[lr][fhb]|[lr])(?![a-z])"
    r"|^(left|right)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Targets:
    """Some of the targets of one kind."""

    kind: str
    words: str
    """What they are, for the manual. It also names their group, if they are `together`."""
    where: Callable[[str, Traits], Any] = lambda name, traits: True
    grouped: Literal["together", "alike", "apart"] = "alike"
    """Which are tried as one first: all, those whose names differ in a side or number, or none."""

    def groups(self, offered: Capabilities) -> dict[str, list[str]]:
        """The targets that a scene has, by their group's name."""
        known = offered.offers.get(self.kind, {})
        groups: dict[str, list[str]] = {}
        for name in sorted(name for name in known if self.where(name, known[name])):
            key = {"together": self.words, "alike": _PLACE.sub("*", name), "apart": name}
            groups.setdefault(key[self.grouped], []).append(name)
        return {
            _pattern(names) if self.grouped == "alike" else key: names
            for key, names in groups.items()
        }


def _pattern(names: list[str]) -> str:
    """Names that are alike, with a star wherever they differ: `*_calf`."""
    places = zip(*([found[0] for found in _PLACE.finditer(name)] for name in names), strict=False)
    kept = iter([words[0] if len(set(words)) == 1 else "*" for words in places])
    return _PLACE.sub(lambda found: next(kept, found[0]), names[0])


def is_picture(name: str, traits: Traits) -> bool:
    return name.startswith(PICTURE_PREFIX)


def _is_reading(name: str, traits: Traits) -> bool:
    return traits["numeric"] and not is_picture(name, traits)


PICTURES = Targets("field", "the pictures", is_picture, "together")
READINGS = Targets("field", "the numeric fields", _is_reading, "together")
EACH_READING = Targets("field", "each numeric field", _is_reading, "apart")
MAIN_CAMERA = Targets("camera", "the main camera", lambda _, traits: traits.get("main"), "apart")
OBJECTS = Targets(
    "body", "the loose objects", lambda _, traits: traits.get("role") == "object", "together"
)
BASES = Targets(
    "body", "a mobile robot's base", lambda _, traits: traits.get("role") == "base", "apart"
)
