"""Prints the public surface, a line for each thing that a user's program can depend on."""

import argparse
import importlib
import inspect
import json
import runpy
import sys
from contextlib import suppress
from pathlib import Path
from unittest import mock

import jostle

MODULES = ("jostle.api", "jostle.effects", "jostle.scenes")
NAMES = {
    "jostle": ["RULES", "__version__"],
    "jostle.policies.lift": ["CameraPolicy", "StatePolicy"],
    "jostle.policies.tabletop": ["CameraPolicy", "Expert"],
}
# The members that the manual names. Those of a part are public too, since users implement them.
MEMBERS = {
    *("verdict", "exit_code", "summary", "refusals", "notes", "to_json"),
    *("arguments", "level", "identity", "needs", "target_kinds", "prepare", "undo", "rng"),
    *("action_size", "step_limit", "params", "parts", "part", "events", "happened", "render"),
    *("seed", "options", "cameras", "success", "offers", "remember", "restore", "act", "reset"),
}
BUILT_BY_JOSTLE = ("Comparison", "Curves", "Effect", "Transform", "Moment", "Settings", "Start")


def python_names():
    exported = {module: importlib.import_module(module).__all__ for module in MODULES} | NAMES
    for module, names in exported.items():
        for name in names:
            value, path = getattr(importlib.import_module(module), name), f"{module}.{name}"
            yield path
            if not name.endswith(BUILT_BY_JOSTLE):
                yield from _parameters(path, value)
            if inspect.isclass(value):
                yield from _members(path, value)


def _members(path, owner):
    abstract = getattr(owner, "__abstractmethods__", set())
    yield from (f"required: {path}.{name}" for name in abstract)
    for name in {*dir(owner), *inspect.get_annotations(owner)} & {*MEMBERS, *abstract}:
        yield f"{path}.{name}"
        yield from _parameters(f"{path}.{name}", getattr(owner, name, None))


def _parameters(name, value):
    with suppress(TypeError, ValueError):  # It has no signature.
        for place, each in enumerate(inspect.signature(value).parameters.values()):
            if each.kind == each.VAR_POSITIONAL:
                yield f"{name}(*)"
            elif each.name != "self" and each.kind != each.VAR_KEYWORD:
                yield f"{name}({each.name})"
                if each.kind != each.KEYWORD_ONLY:
                    yield f"{name}({each.name}) at {place}"
                if each.default is each.empty:
                    yield f"required: {name}({each.name})"
                elif isinstance(each.default, str | int | float | None):
                    yield f"{name}({each.name}={each.default!r})"


def commands(*words):
    """From the parser that the command builds, since `--help` leaves out what is deprecated."""
    parsers = []

    def stop(parser, *_):
        parsers.append(parser)
        raise SystemExit

    with (
        mock.patch.object(argparse.ArgumentParser, "parse_known_args", stop),
        mock.patch.object(sys, "argv", ["jostle", *words]),
        suppress(SystemExit),
    ):
        runpy.run_module("jostle", run_name="__main__")
    parser, name = parsers[0], " ".join(["jostle", *words])
    for word in words:
        parser = parser._subparsers._group_actions[0].choices[word]
    yield name
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word in action.choices:
                yield from commands(*words, word)
            continue
        for flag in action.option_strings or ["ARGUMENT"]:
            yield f"{name} {flag}"
            yield from (f"{name} {flag} {choice}" for choice in action.choices or ())
            if action.required and action.nargs != "*":
                yield f"required: {name} {flag}"
            if action.nargs in ("*", "+"):
                yield f"{name} {flag} ..."


def study_keys():
    for path in (Path(jostle.RULES).parents[1] / "schemas").glob("*.json"):
        schema = json.loads(path.read_text())
        yield from (f"{path.stem}.yaml: {key}" for key in _keys(schema, schema, ""))


def _keys(node, schema, path):
    if not isinstance(node, dict):
        return
    if "$ref" in node:
        yield from _keys(schema["$defs"][node["$ref"].rpartition("/")[2]], schema, path)
    for key, child in node.get("properties", {}).items():
        yield f"{path}{key}"
        yield from _keys(child, schema, f"{path}{key}.")
    for child in [node.get("items"), node.get("additionalProperties")]:
        yield from _keys(child, schema, path)
    for child in [*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())]:
        yield from _keys(child, schema, path)
    if "then" in node:  # An effect's own arguments.
        effect = node["if"]["properties"]["type"]["const"]
        for argument in node["then"]["properties"].get("args", {}).get("properties", ()):
            yield f"{path}args.{argument} of {effect}"


if __name__ == "__main__":
    print(*sorted({*python_names(), *commands(), *study_keys()}), sep="\n")
