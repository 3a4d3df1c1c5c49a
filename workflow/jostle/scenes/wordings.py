"""Alternative wordings of a task's instruction, and the format of the file that holds them.

The file, and what a backend bundles, maps each task to lists of sentences:

    Lift:
      reword: ["(Raise|Hoist) the {color} thing that children stack."]
      goal: ["The {color} cube should end up (in the air|off the table)."]

`(a|b)` stands for each of its alternatives in turn. `{name}` is a slot that the scene fills for
each episode; `{instruction}`, the episode's own instruction, is always there.
"""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from jostle.errors import JostleError, options
from jostle.scenes.scene import Offers, Part, SceneSettings

KINDS = ("distract", "reword", "goal")
ROBOTWIN_KINDS = {"r1_distraction": "distract", "r2_commonsense": "reword", "r3_reasoning": "goal"}
ROBOTWIN_NOTES = ("task_name", "full_description", "schema")
INSTRUCTION = "instruction"

_ALTERNATIVES = re.compile(r"\(([^()|]*\|[^()]*)\)")
_SLOT = re.compile(r"(?<!\{)\{(\w+)\}")


class Wordings(Part):
    """A task's sentence templates, offered under the kind "wording".

    `bundled` is this task's entry in the file's format. The content of a RoboTwin-Plus checkout's
    `description/task_instruction_plus/<task>.json` is one too. The scene's `instructions` replace
    it kind by kind. `slots` gives this episode's values, which may hold alternatives themselves.
    """

    def __init__(
        self,
        task: str,
        settings: SceneSettings,
        bundled: Mapping[str, Any] | None = None,
        slots: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        given = _by_task(settings.instructions or {}).get(task, {})
        self._templates = _by_kind(task, bundled or {}) | _by_kind(task, given)
        self._slots = slots

    def templates(self, kind: str) -> list[str]:
        """A kind's templates, with every slot but `{instruction}` filled for this episode."""
        slots = self._slots()
        return [
            _SLOT.sub(lambda slot: slots.get(slot[1], slot[0]), template)
            for template in self._templates.get(kind, [])
        ]

    def offers(self) -> Offers:
        offered = {}
        for kind in self._templates:
            unfilled = {slot for text in self.templates(kind) for slot in _SLOT.findall(text)}
            offered[kind] = {
                "unknown_slots": sorted(unfilled - {INSTRUCTION}),
                "slots": sorted({INSTRUCTION, *self._slots()}),
            }
        return {"wording": offered}


def count_sentences(templates: list[str]) -> int:
    return sum(_count(template) for template in templates)


def nth_sentence(templates: list[str], index: int) -> str:
    """The sentence at an index below `count_sentences`. Each index picks other alternatives."""
    for template in templates:
        if index < _count(template):
            pieces = _ALTERNATIVES.split(template)
            for place in range(1, len(pieces), 2):
                alternatives = pieces[place].split("|")
                index, chosen = divmod(index, len(alternatives))
                pieces[place] = alternatives[chosen]
            return " ".join("".join(pieces).split())
        index -= _count(template)
    raise IndexError(index)


def check_wordings(content: Any) -> None:
    """Refuse the parsed content of a scene's `instructions` file unless it can be used."""
    if not isinstance(content, Mapping) or not content:
        raise JostleError("It must map each task to its wordings, as in `Lift: {reword: [...]}`.")
    for task, entry in _by_task(content).items():
        if not _by_kind(task, entry):
            raise JostleError(f"'{task}' has no wordings. Give it any of {', '.join(KINDS)}.")


def _count(template: str) -> int:
    return math.prod(group.count("|") + 1 for group in _ALTERNATIVES.findall(template))


def _by_task(content: Any) -> Mapping[str, Any]:
    """A file's entries by task. A RoboTwin-Plus file holds one task, named in `task_name`."""
    name = content.get("task_name")
    return {name: content} if isinstance(name, str) else content


def _by_kind(task: str, entry: Any) -> dict[str, list[str]]:
    if not isinstance(entry, Mapping):
        raise JostleError(
            f"'{task}' must be a task's name, with lists of sentences under {', '.join(KINDS)}."
        )
    templates: dict[str, list[str]] = {}
    for key, sentences in entry.items():
        if key in ROBOTWIN_NOTES:
            continue
        kind = ROBOTWIN_KINDS.get(key, key)
        if kind not in KINDS:
            raise JostleError(f"'{task}' has an unknown key '{key}'. {options(str(key), KINDS)}")
        listed = [sentences] if isinstance(sentences, str) else sentences
        if not isinstance(listed, list | tuple) or not listed:
            raise JostleError(f"'{key}' of '{task}' must be a list of one or more sentences.")
        for number, sentence in enumerate(listed, 1):
            _check_sentence(sentence, f"Sentence {number} under '{key}' of '{task}'")
        templates[kind] = list(dict.fromkeys([*templates.get(kind, []), *listed]))
    return templates


def _check_sentence(sentence: Any, where: str) -> None:
    if not isinstance(sentence, str) or not sentence.strip():
        raise JostleError(f"{where} must be text, not {sentence!r}. Put it in quotes.")
    if "|" in _ALTERNATIVES.sub("", sentence):
        raise JostleError(
            f"{where} has a stray '|'. Write alternatives as (one|another), and don't nest them."
        )
