"""List what each scene offers: the names that a perturbation's `target` can take, and more."""

import argparse
import textwrap
from collections.abc import Iterator
from typing import Any

from jostle.cli._study import add_study_arguments
from jostle.errors import JostleError, options
from jostle.plan.make import make_plan
from jostle.run.conda import BUILD, built_pythons
from jostle.run.probe import probe_here
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import Offers
from jostle.store.layout import Results
from jostle.study.model import refusal
from jostle.study.study import read_scenes

TRAITS = {
    "force_limit": "force limit",
    "control_limit": "control range",
    "axes": "movable",
    "dynamic": "dynamic",
    "collides": "collides",
    "damped": "damped",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", nargs="?", help="only this scene")
    parser.add_argument("--task", help="only this task: its name, or its index in a LIBERO suite")
    add_study_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    study, results = read_scenes(arguments.configfile), Results()
    draft = make_plan(study, results, bool(arguments.sdm))
    probes = draft.probes
    for kind in ("scene", "task"):
        known = {getattr(probe, kind) for probe in probes}
        if (name := getattr(arguments, kind)) and known:
            if kind == "scene":
                probes = [each for each in probes if each.scene == name]
            else:
                probes = [each for each in probes if each.task in study.tasks(each.scene, [name])]
            if not probes:
                raise JostleError(f"There is no {kind} '{name}' in use. {options(name, known)}")
    in_conda = built_pythons(study, (probe.scene for probe in probes)) if arguments.sdm else {}
    config = study.config
    offered, faults = probe_here(
        probes, study.folder, results, config.episode_timeout_s, in_conda, config.start_timeout_s
    )
    faults += (
        f"The conda environment of scene '{probe.scene}' isn't built. {BUILD}"
        for probe in probes
        if (probe.scene, probe.task) not in offered and not in_conda.get(probe.scene, True)
    )
    for (scene, task), capabilities in offered.items():
        print(f"Scene '{scene}', task '{task}'", *_lines(capabilities), "", sep="\n")
    if faults or not probes:
        raise refusal(faults or draft.faults)
    return 0


def _lines(offered: Capabilities) -> Iterator[str]:
    yield f"  {offered.action_size} action values, at most {offered.max_steps} steps"
    yield from (f"  {name}: {value}" for name, value in offered.details.items())
    params = "any: the scene can't tell" if offered.params is None else ", ".join(offered.params)
    yield f"  params: {params or 'none'}"
    listed = {"milestone": offered.milestones, "info": offered.info}
    plain: Offers = {kind: {name: {} for name in names} for kind, names in listed.items()}
    for kind, names in (offered.offers | plain).items():
        groups: dict[str, list[str]] = {}
        for name, traits in names.items():
            groups.setdefault(_traits(traits), []).append(name)
        for traits_text, members in groups.items():
            line = f"{kind}{f' ({traits_text})' if traits_text else ''}: {', '.join(members)}"
            yield textwrap.fill(
                line, 100, initial_indent="  ", subsequent_indent="      ", break_on_hyphens=False
            )


def _traits(traits: dict[str, Any]) -> str:
    words = [word for trait, word in TRAITS.items() if traits.get(trait)]
    if traits.get("shape"):
        words.append(" × ".join(map(str, traits["shape"])))
    for kind, names in traits.get("alternatives", {}).items():
        words.append(f"{kind} alternatives: {' '.join(names)}")
    return ", ".join(words)
