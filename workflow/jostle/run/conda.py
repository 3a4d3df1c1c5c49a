"""Finding the conda environments that Snakemake built, wherever it hasn't activated them."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from jostle.episode.installed import version
from jostle.errors import JostleError
from jostle.plan.launch import python_command
from jostle.plan.plan import Plan
from jostle.study.config import PolicyConfig
from jostle.study.study import Study

PREFIX_VARIABLE = "SNAKEMAKE_CONDA_PREFIX"
ENVIRONMENTS = Path(".snakemake/conda")
BUILD = "`jostle run --sdm conda --conda-create-envs-only` builds it."


def built_python(folder: Path, file: str) -> str | None:
    """The Python that Snakemake built from a conda file, found by the copy that it keeps."""
    roots = [ENVIRONMENTS, folder / ENVIRONMENTS]
    if shared := os.environ.get(PREFIX_VARIABLE):
        roots.insert(0, Path(os.path.expandvars(shared)).expanduser())
    for done in (done for root in roots for done in sorted(root.glob("*.env_setup_done"))):
        copy, python = done.with_suffix(".yaml"), done.with_suffix("") / "bin" / "python"
        present = all(path.is_file() for path in (folder / file, copy, python))
        if present and copy.read_bytes() == (folder / file).read_bytes():
            return str(python.absolute())
    return None


def built_pythons(study: Study, scenes: Iterable[str]) -> dict[str, str | None]:
    """The Python of each of these scenes that names a conda file, or None if it isn't built."""
    files = {scene: study.config.scenes[scene].conda for scene in scenes}
    return {scene: built_python(study.folder, file) for scene, file in files.items() if file}


def policy_python(keys: PolicyConfig, folder: Path, in_conda: bool) -> str | None:
    """The Python of a policy's own process, or None if it runs in its scene's worker."""
    if not (keys.conda and in_conda):
        return (keys.interpreter or sys.executable) if keys.is_hosted else None
    if python := built_python(folder, keys.conda):
        return python
    raise JostleError(f"the conda environment of {keys.conda} isn't built. {BUILD}")


def policy_interpreter_of_a_run(keys: PolicyConfig, folder: Path) -> str | None:
    """A finished run's policy's `interpreter` if it is here, and else its conda environment's."""
    own = keys.interpreter
    if not keys.conda or (own and shutil.which(python_command(own, folder))):
        return own
    return built_python(folder, keys.conda) or own


def interpreter_of_a_run(plan: Plan, scene: str, folder: Path, given: str | None) -> str | None:
    """Where to simulate a finished run's scene again. `given` is the command line's choice."""
    keys = plan.config.scenes[scene]
    if given:
        return str(Path(given).expanduser().absolute()) if "/" in given else given
    own = keys.interpreter
    if not keys.conda or (own and shutil.which(python_command(own, folder))):
        return own
    if python := built_python(folder, keys.conda):
        return python
    simulator = plan.simulator(scene)
    if own or simulator != {name: version(name) for name in simulator}:
        raise JostleError(
            f"The conda environment of scene '{scene}' isn't built here. Build it with `conda env "
            f"create --file {shlex.quote(keys.conda)} --prefix DIR`, and pass "
            "`--interpreter DIR/bin/python`."
        )
    return None
