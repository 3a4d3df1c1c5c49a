import itertools
import math
from abc import ABC
from collections.abc import Iterator
from typing import Any, ClassVar

from jostle.effects.arguments import Number
from jostle.effects.effect import Moment, ObservationTransform
from jostle.effects.ranges import Range
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.wordings import INSTRUCTION, Wordings, count_sentences, nth_sentence

GOLDEN_SECTION = 0.618


class Rewording(ObservationTransform, ABC):
    """A transform that replaces the instruction with one of the task's wordings of a `kind`."""

    arguments = {
        "index": Number(
            "which sentence; consecutive ones don't repeat until all are used; drawn unless given",
            minimum=0,
            whole=True,
            default=None,
        )
    }
    target_required = False
    ranges = (Range(exclusive="wording"),)
    kind: ClassVar[str]
    fallback: ClassVar[list[str]] = []
    """Templates for a task that has no wordings of this kind."""

    def default_targets(self) -> list[str]:
        return [INSTRUCTION]

    def prepare(self) -> None:
        wordings = [part for part in self.scene.parts if isinstance(part, Wordings)]
        templates = (wordings and wordings[0].templates(self.kind)) or self.fallback
        count, index = count_sentences(templates), self.args["index"]
        if index is None:
            index = int(self.rng.integers(2**62))
        # A stride that shares no factor with the count visits every sentence, far apart.
        strides = itertools.count(round(GOLDEN_SECTION * count))
        stride = next(stride for stride in strides if math.gcd(stride, count) == 1)
        self.drawn["sentence"] = nth_sentence(templates, index * stride % count)

    def transform(self, value: str, moment: Moment) -> str:
        sentence: str = self.drawn["sentence"]
        slot = f"{{{INSTRUCTION}}}"
        if value.rstrip().endswith((".", "!", "?")):
            sentence = sentence.replace(slot + ".", slot)
        return sentence.replace(slot, value.strip())

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        if traits["numeric"]:
            yield f"'{target}' holds no text. Remove `target`."

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        wording = capabilities.offers.get("wording", {}).get(cls.kind)
        if INSTRUCTION not in capabilities.offers["field"]:
            yield "it changes the instruction, and the scene gives none."
        elif wording is None and not cls.fallback:
            yield (
                "the task has no wordings for it. Give the scene an `instructions` file with "
                f"sentences under the task's name and `{cls.kind}`."
            )
        elif wording and wording["unknown_slots"]:
            yield (
                f"a sentence under `{cls.kind}` has the slot {{{wording['unknown_slots'][0]}}}, "
                f"and the task fills only: {', '.join(wording['slots'])}."
            )
