"""A user's RoboTwin checkout: its configs, its task classes and its instructions."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jostle.errors import JostleError, describe, options
from jostle.files import read_json
from jostle.loading import importing_from, load
from jostle.scenes.robotwin.tasks import LANGUAGE_MODES, config_folder, instruction_type

OPTIONS = ("root", "task_config", "embodiment", "instruction_type")
DEFAULT_STEP_LIMIT = 1000
SENTENCES = 100


class Checkout:
    """One task of a checkout, with the arguments that RoboTwin's own evaluation gives it."""

    def __init__(self, task: str, given: dict[str, Any]) -> None:
        for name in given:
            if name not in OPTIONS:
                raise JostleError(f"robotwin has no option '{name}'. {options(name, OPTIONS)}")
        if not isinstance(given.get("root"), str):
            raise JostleError("A robotwin scene needs `options: {root: <your RoboTwin checkout>}`.")
        self.root = Path(given["root"]).expanduser().resolve()
        if not (self.root / "envs/_base_task.py").is_file():
            raise JostleError(
                f"{self.root} isn't a RoboTwin checkout: it has no envs/_base_task.py. "
                "Correct the scene's `root`."
            )
        tasks = [path.stem for path in self.root.glob("envs/[!_]*.py")]
        if task not in tasks:
            raise JostleError(f"{self.root} has no task '{task}'. {options(task, tasks)}")
        self.task = task
        self._configs = config_folder(self.root)
        self.arguments = self._arguments(
            str(given.get("task_config", "demo_clean")), given.get("embodiment")
        )
        self._instruction_type = instruction_type(given, self.arguments)
        limits = read_config(self._configs / "_eval_step_limit.yml")
        self.step_limit: int = limits.get(task, DEFAULT_STEP_LIMIT)
        plus = self.root / f"description/task_instruction_plus/{task}.json"
        self.wordings: dict[str, Any] = read_json(plus) if plus.is_file() else {}

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Work inside the checkout for a while, since RoboTwin finds its assets from there."""
        outside = Path.cwd()
        os.chdir(self.root)
        try:
            with importing_from(self.root):
                yield
        finally:
            os.chdir(outside)

    def make_task(self) -> Any:
        with self.entered():
            try:
                return load(f"envs.{self.task}:{self.task}")()
            except JostleError as error:
                raise JostleError(
                    f"{error} Is the scene's `interpreter` the Python that runs RoboTwin?"
                ) from error

    def choose_instruction(self, slots: dict[str, str], seed: int) -> str:
        """An episode's instruction, chosen as RoboTwin-Plus does, but fixed by the seed."""
        mode = self._instruction_type
        if mode in LANGUAGE_MODES:
            pool = [text for kind in LANGUAGE_MODES[mode] for text in self.wordings.get(kind, [])]
        else:
            with importing_from(self.root / "description/utils"):
                generate = load("generate_episode_instructions:generate_episode_descriptions")
            outside = random.getstate()
            random.seed(seed)
            pool = [text for each in generate(self.task, [slots], SENTENCES) for text in each[mode]]
            random.setstate(outside)
        if not pool:
            raise JostleError(
                f"{self.root / 'description'} has no instruction for '{self.task}' in the "
                f"language mode '{mode}'."
            )
        return str(pool[np.random.default_rng(seed).integers(len(pool))])

    def _arguments(self, task_config: str, embodiment: Any) -> dict[str, Any]:
        folder = self._configs
        bundled = {path.stem: path for path in folder.glob("[!_]*.yml")}
        path = Path(task_config).expanduser()
        if not path.is_file():
            name = task_config.removesuffix(".yml")
            if name not in bundled:
                raise JostleError(
                    f"The `task_config` '{task_config}' is neither a file nor a name in {folder}. "
                    + options(name, bundled)
                )
            path = bundled[name]
        arguments = read_config(path)
        embodiment = embodiment or arguments.get("embodiment")
        arguments |= self._robots([embodiment] if isinstance(embodiment, str) else embodiment)
        fixed = {"eval_mode": True, "render_freq": 0, "is_test": True}
        return arguments | fixed | {"task_name": self.task, "task_config": path.stem}

    def _robots(self, embodiment: Any) -> dict[str, Any]:
        if not isinstance(embodiment, list) or len(embodiment) not in (1, 3):
            raise JostleError(
                "The `embodiment` must be a two-armed robot's name, or [left arm, right arm, "
                f"metres between them], not {embodiment!r}."
            )
        known = read_config(self._configs / "_embodiment_config.yml")
        robots = {"embodiment": embodiment, "dual_arm_embodied": len(embodiment) == 1}
        if len(embodiment) == 3:
            robots["embodiment_dis"] = embodiment[2]
        for side, name in zip(("left", "right"), map(str, embodiment * 2), strict=False):
            if name not in known:
                raise JostleError(f"RoboTwin has no embodiment '{name}'. {options(name, known)}")
            folder = known[name]["file_path"]
            config = self.root / folder / "config.yml"
            if not config.is_file():
                raise JostleError(f"{config} is missing. Download RoboTwin's assets.")
            robots |= {
                f"{side}_robot_file": folder,
                f"{side}_embodiment_config": read_config(config),
            }
        return robots


def read_config(path: Path) -> dict[str, Any]:
    """A config file, read with RoboTwin's own YAML parser so that its values mean the same."""
    parse = load("yaml:safe_load")
    try:
        content = parse(path.read_bytes())
    except Exception as error:
        raise JostleError(f"Can't read {path}: {describe(error)}") from error
    if not isinstance(content, dict):
        raise JostleError(f"{path} must hold keys and their values.")
    return content
