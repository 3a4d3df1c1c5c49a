"""found.yaml: a scenario set for each confirmed weakness."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jostle.files import replacing
from jostle.hashing import canonical_json
from jostle.study.yaml_text import block, flow

HEADER = """\
# The weaknesses that hunts confirmed. To test the next checkpoint on them, copy this file into the
# study and add it to `scenarios` in config.yaml. To train on them, give it to `Perturb.from_file`.
"""
INHERITED = ("generator", "generator_seed", "params")
"""The keys that a found set takes from the set that hunted."""


def write_found(
    path: Path, hunts: Sequence[dict[str, Any]], sets: Mapping[str, dict[str, Any]]
) -> None:
    """`hunts` are those of hunt.json, and `sets` has the keys of each set by its id."""
    found: dict[str, tuple[dict[str, Any], list[str]]] = {}
    for hunt in hunts:
        inherited = {key: value for key, value in sets[hunt["set"]].items() if key in INHERITED}
        for weakness in (each for each in hunt["weaknesses"] if each["confirmed"]):
            keys = {"scene": hunt["scene"], "tasks": [hunt["task"]], **inherited}
            keys["perturbations"] = weakness["perturbations"]
            _, sentences = found.setdefault(canonical_json(keys), (keys, []))
            sentences.append(f"'{hunt['policy']}' {weakness['sentence']}")
    text, names = HEADER + f"scenario_sets:{'' if found else ' []'}\n", Counter[str]()
    for keys, sentences in found.values():
        name = "found-" + "+".join(p["type"].rpartition(":")[2] for p in keys["perturbations"])
        names[name] += 1
        id = name if names[name] == 1 else f"{name}-{names[name]}"
        printable = ("".join(c if c.isprintable() else " " for c in each) for each in sentences)
        text += "".join(f"  # {line}\n" for each in printable for line in textwrap.wrap(each, 96))
        text += _as_item({"id": id, **keys})
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def _as_item(keys: dict[str, Any]) -> str:
    """A set as an item of a list, with a line for each perturbation."""
    perturbations = keys.pop("perturbations")
    first, *others = block(keys, 4)
    lines = [f"  - {first.lstrip()}", *others, "    perturbations:"]
    return "".join(f"{line}\n" for line in [*lines, *(f"      - {flow(p)}" for p in perturbations)])
