"""Replays as a data set in robomimic's layout."""

import json
from collections import defaultdict
from typing import Any

import h5py
import numpy as np

from jostle.plan.plan import PlannedScene
from jostle.run.replay import Replay
from jostle.scenes.backends import find_backend
from jostle.scenes.scene import PICTURE_PREFIX
from jostle.store.layout import FORMAT

ABOUT = ("episode", "policy", "task", "condition", "seed", "params", "variations")
"""The columns of episodes.parquet that each demonstration gets as attributes."""
_ROBOSUITE, _GYM = 1, 2  # robomimic's EnvType.
_JOSTLES_OPTIONS = ("fast_controller", "fast_rendering")


class Demonstrations:
    def __init__(self, file: h5py.File, scene: PlannedScene, task: str) -> None:
        """robomimic has one environment to a file, so `task` is the first demonstration's."""
        self.file, self.data = file, file.create_group("data")
        self.data.attrs["env_args"] = json.dumps(_env_args(scene, task), indent=4)
        file.attrs["format"] = FORMAT
        self.count = self.samples = 0
        self._masks: dict[str, list[str]] = defaultdict(list)

    def add(self, episode: dict[str, Any], replay: Replay) -> None:
        name, steps = f"demo_{self.count}", len(replay.actions)
        demo = self.data.create_group(name)
        demo.attrs.update({key: episode[key] for key in ABOUT}, num_samples=steps)
        demo["actions"] = replay.actions
        demo["states"] = np.zeros((steps, 0))
        is_last = np.arange(steps) == steps - 1
        demo["rewards"], demo["dones"] = is_last.astype(float), is_last.astype(int)
        for field, values in replay.fields.items():
            if field == "instruction":
                demo.attrs["instruction"] = str(values[0])
            elif values.dtype.kind in "biuf":
                camera = field.removeprefix(PICTURE_PREFIX)
                key = field if camera == field else f"{camera}_image"
                is_picture = camera != field or (values.dtype == np.uint8 and values.ndim == 4)
                # A picture to a chunk, since training reads single steps.
                packing = {"compression": "gzip", "chunks": (1, *values.shape[1:])}
                rows = values[:, None] if values.ndim == 1 else values
                for group, part in (("obs", rows[:-1]), ("next_obs", rows[1:])):
                    path = f"{group}/{_key(key)}"
                    demo.create_dataset(path, data=part, **(packing if is_picture else {}))
        if "obs/object-state" in demo and "obs/object" not in demo:
            # robomimic renames robosuite's field. A link gives the same data both names.
            for group in ("obs", "next_obs"):
                demo[f"{group}/object"] = demo[f"{group}/object-state"]
        for column in ("policy", "task", "condition"):
            self._masks[_key(f"{column}={episode[column]}")].append(name)
        self.count, self.samples = self.count + 1, self.samples + steps

    def finish(self) -> None:
        self.data.attrs["total"] = self.samples
        for key, names in self._masks.items():
            self.file[f"mask/{key}"] = np.array(names, dtype="S")


def _key(name: str) -> str:
    """HDF5 reads a slash as a group."""
    return name.replace("/", ":")


def _env_args(scene: PlannedScene, task: str) -> dict[str, Any]:
    kind, options = _GYM, scene.options
    if scene.backend == "robosuite":
        given = find_backend("robosuite").default_options | options
        kind, options = _ROBOSUITE, {k: v for k, v in given.items() if k not in _JOSTLES_OPTIONS}
        if cameras := scene.cameras:
            options["camera_names"] = list(cameras)
            options["camera_heights"] = [size.height for size in cameras.values()]
            options["camera_widths"] = [size.width for size in cameras.values()]
    # robomimic's code reads `type`, and its manual says `env_type`.
    return {"env_name": task, "type": kind, "env_type": kind, "env_kwargs": options}
