"""The repairs that a diagnosis tries on a policy's wiring, and the keys that make them."""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.analysis.hunting.terms import Levels
from jostle.policies.wiring.inputs import FLIPS, Input, Keys
from jostle.policies.wiring.presets import find_preset, inputs_with_preset
from jostle.scenes.capabilities import Capabilities
from jostle.study.config import PolicyConfig, SceneConfig

STATES = "states"
FLIP_WORDS = {
    "both": "turned by 180°",
    "horizontal": "flipped horizontally",
    "vertical": "flipped vertically",
}
GRIPPER = {
    "inverted": (-1, 0),
    "rescaled from [0, 1] to [-1, 1]": (2, -1),
    "inverted, and rescaled from [0, 1] to [-1, 1]": (-2, 1),
    "rescaled from [-1, 1] to [0, 1]": (0.5, 0.5),
    "inverted within [0, 1]": (-1, 1),
}
"""The scale and the offset of each repair."""
REPLANS = (1, 5, 10)
WHOLE_CHUNK = 1000
"""A `replan` that is longer than any chunk. Null would leave a preset's in force."""


@dataclass(frozen=True)
class Slot:
    """One thing that can be repaired, in one of several ways."""

    kind: str
    options: list[Any]
    picture: Keys = ()


class Repairs:
    """A policy's slots on a scene. A variant of the policy takes an option for some of them."""

    def __init__(self, policy: PolicyConfig, scene: SceneConfig, offered: Capabilities) -> None:
        self._policy, self._offered = policy, offered
        fields, given = offered.offers["field"], inputs_with_preset(policy)
        self._keeps_fields = policy.keep_fields or not given
        kept = [Input((name,), {"from": [name]}) for name in fields if self._keeps_fields]
        inputs = {each.keys: each for each in [*kept, *given]}.values()
        self._pictures = {
            each.keys: each
            for each in inputs
            if len(each.fields) == 1 and len(fields.get(each.fields[0], {}).get("shape", ())) == 3
        }
        conventions = fields.get(STATES, {}).get("alternatives", {}).get("state", [])
        # A preset that names its convention is refused with any other.
        is_free = any(STATES in each.fields for each in inputs) and not find_preset(policy).state
        replan = policy.replan or find_preset(policy).replan
        replans = [n for n in (*REPLANS, *([WHOLE_CHUNK] if replan else [])) if n != replan]
        slots = [
            Slot("gripper", [*GRIPPER] if offered.action_reach != 0 else []),
            *(Slot("flip", [*FLIP_WORDS], keys) for keys in self._pictures),
            *(Slot("channels", ["bgr"], k) for k in self._pictures if self._shape(k)[2] == 3),
            Slot("state", [name for name in conventions if is_free and name != scene.state]),
            Slot("swap", list(self._swaps())),
            Slot("replan", [] if "replan" in policy.refused_keys else replans),
        ]
        self._slots = [slot for slot in slots if slot.options]

    def _shape(self, picture: Keys) -> list[int]:
        return list(self._offered.offers["field"][self._pictures[picture].fields[0]]["shape"])

    def _swaps(self) -> Iterator[tuple[Keys, Keys]]:
        for a, b in itertools.combinations(self._pictures.values(), 2):
            are_resized = "size" in a.rule and "size" in b.rule
            if a.fields != b.fields and (are_resized or self._shape(a.keys) == self._shape(b.keys)):
                yield a.keys, b.keys

    @property
    def moves(self) -> list[Levels]:
        """Each single repair, after those of all pictures at once, which often share a fault."""
        moves: list[Levels] = []
        for kind, count in (("flip", len(FLIP_WORDS)), ("channels", 1)):
            if len(own := [at for at, slot in enumerate(self._slots) if slot.kind == kind]) > 1:
                moves += (tuple((at, option) for at in own) for option in range(count))
        for at, slot in enumerate(self._slots):
            moves += (((at, option),) for option in range(len(slot.options)))
        return moves

    def _chosen(self, variant: Levels) -> dict[tuple[str, Keys], Any]:
        slots = ((self._slots[at], option) for at, option in variant)
        return {(slot.kind, slot.picture): slot.options[option] for slot, option in slots}

    def _sources(self, variant: Levels) -> dict[Keys, str]:
        """The field that goes into each picture."""
        sources = {keys: each.fields[0] for keys, each in self._pictures.items()}
        if pair := self._chosen(variant).get(("swap", ())):
            sources |= {pair[0]: sources[pair[1]], pair[1]: sources[pair[0]]}
        return sources

    @property
    def _grippers(self) -> list[int]:
        """Each arm's share of the action ends with its gripper."""
        size, arms = self._offered.action_size, len(self._offered.offers.get("arm", ())) or 1
        return list(range(size // arms - 1, size, size // arms)) if size % arms == 0 else [size - 1]

    def words(self, variant: Levels) -> list[str]:
        sources, words = self._sources(variant), []
        for (kind, picture), option in self._chosen(variant).items():
            if kind == "flip":
                words.append(f"{sources[picture]} {FLIP_WORDS[option]}")
            elif kind == "channels":
                words.append(f"{sources[picture]} with its channels reversed")
            elif kind == "swap":
                words.append(f"{sources[option[1]]} and {sources[option[0]]} swapped")
            elif kind == "state":
                words.append(f"{STATES} in the {option} rotation convention")
            elif kind == "gripper":
                words.append(f"{' and '.join(f'action[{n}]' for n in self._grippers)} {option}")
            else:
                words.append("whole chunks used" if option == WHOLE_CHUNK else f"replan {option}")
        return words

    def scene_keys(self, variant: Levels) -> dict[str, Any]:
        state = self._chosen(variant).get(("state", ()))
        return {"state": state} if state else {}

    def policy_keys(self, variant: Levels) -> dict[str, Any]:
        """The keys that differ from the policy's own. Each is whole, and replaces that key."""
        chosen = self._chosen(variant)
        keys = self._inputs(variant)
        if gripper := chosen.get(("gripper", ())):
            keys["outputs"] = self._outputs(*GRIPPER[gripper])
        if replan := chosen.get(("replan", ())):
            keys["replan"] = replan
        return keys

    def _inputs(self, variant: Levels) -> dict[str, Any]:
        chosen, policy = self._chosen(variant), self._policy
        declared = copy.deepcopy(find_preset(policy).inputs | policy.inputs)
        changed = set()
        for keys, source in self._sources(variant).items():
            own = self._pictures[keys].rule
            axes = {*FLIPS.get(own.get("flip", ""), ())}
            axes ^= {*FLIPS.get(chosen.get(("flip", keys), ""), ())}
            flip = next((name for name, its in FLIPS.items() if {*its} == axes), None)
            is_reversed = ("channels" in own) != (("channels", keys) in chosen)
            rule = own | {"from": [source], "flip": flip, "channels": is_reversed and "bgr"}
            if (rule := {name: value for name, value in rule.items() if value}) != own:
                group = declared
                for key in keys[:-1]:
                    group = group[key]
                group[keys[-1]] = source if len(rule) == 1 else rule | {"from": source}
                changed.add(keys[0])
        if not changed:
            return {}
        inputs = {k: item for k, item in declared.items() if k in changed or k in policy.inputs}
        return {"inputs": inputs} | ({"keep_fields": True} if self._keeps_fields else {})

    def _outputs(self, scale: float, offset: float) -> dict[str, list[float]]:
        own, size = self._policy.outputs, self._offered.action_size
        scales = np.full(size, own.get("scale", 1), float)
        offsets = np.full(size, own.get("offset", 0), float)
        scales[self._grippers] *= scale
        offsets[self._grippers] = offsets[self._grippers] * scale + offset
        return {"scale": scales.tolist(), "offset": (offsets + 0.0).tolist()}
