"""Python environments for the packages that can't share Jostle's. Each is built once."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ENVS = Path(__file__).parents[2] / ".envs"


def environment(name, requirements, python=None):
    """The interpreter of .envs/<name>, which has nothing of Jostle installed.

    `requirements` are pip's arguments. `python` is a version such as "3.10"; by default, ours.
    """
    folder = ENVS / name
    stamp, wanted = folder / "built.json", json.dumps([python, list(requirements)])
    with _locked(name):
        if not stamp.exists() or stamp.read_text() != wanted:
            _run(interpreter(python) if python else sys.executable, "-m", "venv", "--clear", folder)
            _run(folder / "bin" / "pip", "install", "--quiet", *requirements)
            stamp.write_text(wanted)
    return folder / "bin" / "python"


def conda_environment(name, packages, requirements):
    """Like `environment`, on top of conda-forge's `packages`, which has torch without CUDA."""
    folder = ENVS / name
    stamp, wanted = folder / "built.json", json.dumps([list(packages), list(requirements)])
    with _locked(name):
        if not stamp.exists() or stamp.read_text() != wanted:
            _create_with_conda(folder, "pip", *packages)
            _run(folder / "bin" / "pip", "install", "--quiet", "--no-compile", *requirements)
            stamp.write_text(wanted)
    return folder / "bin" / "python"


def _create_with_conda(folder, *packages):
    shutil.rmtree(folder, ignore_errors=True)
    options = ["--yes", "--no-pyc", "--override-channels", "--channel", "conda-forge"]
    _run("micromamba", "create", *options, "--prefix", folder, *packages)


def _locked(name):
    ENVS.mkdir(exist_ok=True)
    file = (ENVS / f"{name}.lock").open("w")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def interpreter(version):
    name = f"python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    made = ENVS / name / "bin" / name
    with _locked(name):
        for found in [shutil.which(name), *pyenv.glob(f"versions/{version}.*/bin/{name}"), made]:
            if found and Path(found).exists() and _works(found):
                return found
        if not shutil.which("micromamba"):
            raise RuntimeError(f"This test needs {name} or micromamba on the PATH.")
        _create_with_conda(ENVS / name, f"python={version}")
    return made


def _works(python):
    """pyenv's shim of an inactive version fails, and Debian's Python may lack ensurepip."""
    return not subprocess.run([python, "-c", "import ensurepip"], capture_output=True).returncode


def _run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
