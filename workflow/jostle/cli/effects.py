"""List the effects with their arguments."""

import argparse
from pathlib import Path

from jostle.effects.manual import describe_effect
from jostle.effects.registry import bundled_effects, find_effect
from jostle.loading import importing_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("types", nargs="*", metavar="TYPE", help="only these; `module:Class` works")


def run(arguments: argparse.Namespace) -> int:
    with importing_from(Path.cwd()):
        effects = {name: find_effect(name) for name in arguments.types} or bundled_effects()
    for name, effect in sorted(effects.items()):
        entry = describe_effect(effect)
        print(f"{name}: {entry.summary}")
        print(f"    {entry.facts}")
        for argument, text in entry.arguments.items():
            print(f"    {argument}: {text}")
        for text in entry.ranges:
            print(f"    A hunt tries {text}.")
        print()
    return 0
