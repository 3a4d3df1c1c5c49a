"""The libraries behind checkpoints, none of which is a dependency of Jostle."""

from jostle.errors import JostleError
from jostle.stages.planning import check_here, draft_plan
from jostle.study.study import read_study
from support.environments import conda_environment, environment

VERSIONS = {"stable-baselines3": "2.9.2", "sb3-contrib": "2.9.2", "onnxruntime": "1.32.0"}
FOR_TESTS = [
    "onnx==1.24.0",
    "ml_dtypes==0.5.4",
    "protobuf",
    "gymnasium-robotics==1.4.2",
    "pettingzoo==1.28.0",
]


def libraries():
    """A folder that adds them to our own interpreter, whose torch is too large to install again."""
    pinned = [f"{name}=={version}" for name, version in VERSIONS.items()]
    python = environment("checkpoints", ["--no-deps", *pinned, *FOR_TESTS])
    (packages,) = python.parents[1].glob("lib/*/site-packages")
    return packages


def lerobot_python():
    torch = ["python=3.12", "pytorch-cpu=2.13", "torchvision"]
    return conda_environment("lerobot", torch, ["lerobot[pusht,diffusion]==0.7.1"])


def faults_of(study):
    """What `jostle plan` refuses a study with, or "". It runs in this process."""
    study.save()
    try:
        read = read_study(study.folder / "config.yaml")
        draft = draft_plan(read, study.results, use_conda=False)
        check_here(read, draft, study.results, False, draft.plan.setups)
    except JostleError as error:
        return str(error)
    return ""
