"""Write what is generated from the code: docs/effects.md, docs/reference/ and schemas/."""

import json
from collections import defaultdict
from pathlib import Path

from reference_pages import commands_page, config_page, python_page

from jostle.effects.arguments import Text
from jostle.effects.manual import describe_effect
from jostle.effects.registry import bundled_effects, bundled_modules
from jostle.scenes.backends import BACKENDS
from jostle.study.config import Config
from jostle.study.scenarios import Scenarios

ROOT = Path(__file__).parents[1]
DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
INTRODUCTION = """\
<!-- Written by scripts/write_references.py from the effects' classes. Edit those. -->
# Effects

Each is a perturbation's `type`. [Perturbations](perturbations.md) covers timing and receipts, and
`jostle effects` prints this list. Any argument can be swept or drawn. The last section has
each effect's [range in a hunt](#default-ranges).
"""
RANGES = """\
## Default ranges

A hunt that lists no perturbations tries these, each in up to 10 rungs. A harsh end is Jostle's
estimate of what a real robot could meet, and was not measured on one. If your robot meets more or
less, give the hunt `perturbations` of its own. `jostle plan` shows the values for your scene.

- A field's **spread** is the median standard deviation of its values that change. The probe takes
  it from 3 starts, with 12 random actions after each.
- The action's **reach** is half the narrowest range of its values. If the action is a position to
  go to, a fifth of that counts.
- A step lasts as long as the simulator says, or else 1 / `render_fps`, or else 0.05 s.
- A **loose object** is a free or sliding body. With jointed links on it, it is a **mobile robot's
  base**. A **fingertip or foot** is the outermost link that collides.
- Loose objects, links, fields and pictures are tried together, and then apart, unless the table
  says "each". So are actuators and joints whose names differ only in a side or a number.

| effect | group | range |
|---|---|---|
"""


def effects_page() -> str:
    folders, ranges = defaultdict(list), []
    for name, effect in bundled_effects().items():
        entry = describe_effect(effect)
        arguments = "".join(f"\n- `{key}`: {text}" for key, text in entry.arguments.items())
        section = f"### {name}\n\n{entry.summary}\n\n*{entry.facts}*\n{arguments}"
        folder = bundled_modules()[name].split(".")[-2]
        folders[folder].append(section.strip())
        ranges += (f"| `{name}` | {folder} | {text} |\n" for text in entry.ranges)
    first = ["physics", "observation", "action"]
    order = first + sorted(folders.keys() - set(first))
    sections = ["\n\n".join([f"## {folder.title()}", *folders[folder]]) for folder in order]
    return INTRODUCTION + "\n" + "\n\n".join([*sections, RANGES]) + "".join(ranges)


def one_of_or_your_own(names: list[str]) -> list[dict]:
    return [{"enum": sorted(names)}, {"type": "string", "pattern": ":"}]


def config_schema() -> dict:
    schema = Config.model_json_schema()
    schema["$defs"]["SceneConfig"]["properties"]["backend"]["anyOf"] = one_of_or_your_own(BACKENDS)
    return DRAFT | schema


def scenarios_schema() -> dict:
    schema = Scenarios.model_json_schema()
    declaration = schema["$defs"]["Declaration"]
    declaration["properties"]["type"]["anyOf"] = one_of_or_your_own(bundled_effects())
    declaration["allOf"] = [
        {
            "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
            "then": {"properties": {"args": arguments_schema(effect)}},
        }
        for name, effect in bundled_effects().items()
    ]
    return DRAFT | schema


def arguments_schema(effect) -> dict:
    properties = {key: {"description": t} for key, t in describe_effect(effect).arguments.items()}
    for key, argument in effect.arguments.items():
        if isinstance(argument, Text) and argument.choices:
            properties[key]["anyOf"] = [{"enum": list(argument.choices)}, {"type": "object"}]
    return {"properties": properties, "additionalProperties": False}


def references() -> dict[Path, str]:
    return {
        ROOT / "docs" / "effects.md": effects_page(),
        ROOT / "docs" / "reference" / "config.md": config_page(),
        ROOT / "docs" / "reference" / "commands.md": commands_page(),
        ROOT / "docs" / "reference" / "python.md": python_page(),
        ROOT / "schemas" / "config.json": json.dumps(config_schema(), indent=1) + "\n",
        ROOT / "schemas" / "scenarios.json": json.dumps(scenarios_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in references().items():
        path.write_text(text, encoding="utf-8")
