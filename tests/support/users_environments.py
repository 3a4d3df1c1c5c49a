"""Environments that users bring. Each is a folder of packages that adds to our own interpreter."""

import os
import subprocess
import sys

from support.environments import environment

ON_MUJOCO = [
    *("gym-aloha==0.1.5", "shimmy==2.1.0", "gymnasium-robotics==1.4.2", "pettingzoo==1.28.0"),
    *("dm-control==1.0.41", "mujoco==3.8.1", "dm-env==2.0", "dm-tree==0.1.10", "labmaze==1.0.6"),
    *("gym-pusht==0.1.8", "pymunk==6.11.1", "pygame==2.6.1", "shapely==2.2.0", "cffi", "pycparser"),
]
MANISKILL = [
    *("mani-skill==3.0.1", "dacite", "trimesh", "huggingface_hub==0.36.2"),
    *("pytorch_kinematics==0.7.6", "arm_pytorch_utilities", "pytorch_seed"),
    *("ipython", "asttokens", "executing", "pure-eval", "stack-data", "prompt-toolkit", "wcwidth"),
    *("pexpect", "ptyprocess", "ipython-pygments-lexers"),
]


def on_mujoco():
    return _packages("users-mujoco", ON_MUJOCO)


def maniskill():
    return _packages("users-maniskill", MANISKILL)


def _packages(name, requirements):
    python = environment(name, ["--no-deps", "--no-compile", *requirements])
    (packages,) = python.parents[1].glob("lib/*/site-packages")
    return packages


def run_tests_with(packages, file):
    """Run a file's tests in a process of their own, since these packages change global state."""
    path = os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", file],
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
