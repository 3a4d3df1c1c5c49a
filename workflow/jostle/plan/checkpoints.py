"""The part of an identity that comes from a checkpoint: its content, and its library's version."""

import shlex
import sys

from jostle.errors import JostleError
from jostle.plan.launch import with_task
from jostle.plan.sources import CondaEnvironment, Content, Interpreter, Sources
from jostle.policies.checkpoints import KINDS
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


def _version(library: str, interpreter: Interpreter) -> str | None:
    found = interpreter.versions(library, *OTHER_BUILDS.get(library, ()))
    return next(filter(None, found.values()), None)


def _how_to_get(missing: list[str], interpreter: Interpreter) -> str:
    needed = f"it needs {' and '.join(missing)}"
    if isinstance(interpreter, CondaEnvironment):
        return f"{needed}. Add `{missing[0]}==VERSION` to {interpreter.path.name}."
    python = interpreter.command or sys.executable
    return f"{needed}. Install it: {shlex.quote(python)} -m pip install {' '.join(missing)}"
