"""found.yaml: a scenario set for each confirmed weakness."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from jostle.files import replacing
from jostle.hashing import canonical_json
from jostle.study.yaml_file import YesOrNo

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
    keys, yaml, text = _quoted(keys), YAML(), StringIO()
    keys["perturbations"] = [CommentedMap(each) for each in keys["perturbations"]]
    for each in keys["perturbations"]:
        each.fa.set_flow_style()
    yaml.default_flow_style, yaml.width = None, 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump([keys], text)
    return text.getvalue()


def _quoted(value: Any) -> Any:
    """With quotes around the words that a study would refuse as ambiguous."""
    if isinstance(value, dict):
        return {key: _quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_quoted, value))
    is_ambiguous = isinstance(value, str) and value.lower() in YesOrNo.words
    return DoubleQuotedScalarString(value) if is_ambiguous else value
