"""What the plan knows of a checkpoint: its part of an identity, and whether it fits a scene."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jostle.errors import JostleError
from jostle.plan.launch import with_task
from jostle.plan.sources import CondaEnvironment, Content, Interpreter, Sources
from jostle.policies.checkpoints import KINDS
from jostle.policies.checkpoints.adapter import MisfitError, Offer
from jostle.policies.wiring.wiring import Wiring
from jostle.scenes.capabilities import Capabilities
from jostle.study.config import PolicyConfig

OTHER_BUILDS = {"onnxruntime": ("onnxruntime-gpu",)}
"""Distributions that provide the same module as another, and stand in for it."""


def checkpoint_parts(
    keys: PolicyConfig, task: str, sources: Sources, interpreter: Interpreter
) -> tuple[Content, Content]:
    """The source and the files of a policy that is a checkpoint, which `interpreter` loads."""
    adapter = KINDS[keys.kind]
    adapter.check_args(keys.args)
    needs = adapter.needs(sources.folder, *with_task([keys.checkpoint, keys.args], task))
    files = Content({"label": needs.label} if needs.label else {})
    for role, root in needs.files.items():
        for path in sources.walk(root):
            name = f"{keys.kind} {role}: {path.relative_to(root).as_posix()}"
            files.identity[name] = files.files[sources.relative(path)] = sources.hash(path)
    versions = {name: _version(name, interpreter) for name in needs.libraries}
    if missing := [name for name, version in versions.items() if not version]:
        raise JostleError(_how_to_get(missing, interpreter))
    return Content({"adapter": [keys.kind, adapter.revision], **versions}), files


def misfits(keys: PolicyConfig, folder: Path, task: str, offered: Capabilities) -> Iterator[str]:
    """Why a policy's checkpoint can't play a task, worded to follow the policy's name."""
    path, args = with_task([keys.checkpoint, keys.args], task)
    try:
        KINDS[keys.kind].check_fit(folder, path, args, offer_to(keys, offered))
    except (MisfitError, JostleError) as error:
        yield f"'{path}' doesn't fit '{task}': {error}"


def offer_to(keys: PolicyConfig, offered: Capabilities) -> Offer:
    fields = {name: _blank(traits) for name, traits in offered.offers["field"].items()}
    reach = None if keys.outputs else offered.action_reach
    return Offer(Wiring(keys).show([fields]), offered.action_size, reach, offered.max_steps)


def _blank(traits: dict[str, Any]) -> Any:
    """A value of a field's shape. The probe doesn't record dtypes, but pictures have uint8."""
    if not (traits["numeric"] or traits["shape"]):
        return "0"  # Text, or a flag: this converts to either.
    is_picture = traits["picture"] or (traits.get("whole") and len(traits["shape"]) == 3)
    return np.zeros(traits["shape"], np.uint8 if is_picture else float)


def _version(library: str, interpreter: Interpreter) -> str | None:
    found = interpreter.versions(library, *OTHER_BUILDS.get(library, ()))
    return next(filter(None, found.values()), None)


def _how_to_get(missing: list[str], interpreter: Interpreter) -> str:
    needed = f"it needs {' and '.join(missing)}"
    if isinstance(interpreter, CondaEnvironment):
        return f"{needed}. Add `{missing[0]}==VERSION` to {interpreter.path.name}."
    python = interpreter.command or sys.executable
    return f"{needed}. Install it: {shlex.quote(python)} -m pip install {' '.join(missing)}"
