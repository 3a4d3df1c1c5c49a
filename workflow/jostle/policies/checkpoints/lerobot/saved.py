"""What a LeRobot folder says of itself, read without LeRobot."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jostle.errors import JostleError, options
from jostle.files import at_home
from jostle.policies.checkpoints.adapter import MisfitError, existing_file

CONFIG, PROCESSORS, INNER = "config.json", "policy_preprocessor.json", "pretrained_model"
EXACT_TYPES = ("act", "diffusion")
"""The types whose features have exact shapes. Others resize pictures and pad states."""
FIELDS = {"observation.image": ["pixels"], "observation.state": ["agent_pos", "states"]}


def model_folder(path: Path) -> Path:
    """Training keeps the policy in a folder of each checkpoint's own."""
    return path / INNER if (path / INNER).is_dir() else path


class Saved:
    def __init__(self, study: Path, path: str, without: Any = ()) -> None:
        """`without` names the pictures that the policy is meant to do without."""
        self.folder = model_folder(study / at_home(path))
        name = Path(path) / self.folder.relative_to(study / at_home(path))
        config = _read(study, name / CONFIG)
        if not (isinstance(config, dict) and config.get("type") and config.get("input_features")):
            raise JostleError(f"'{name / CONFIG}' isn't the config of a trained LeRobot policy.")
        if not (self.folder / PROCESSORS).exists():
            raise JostleError(
                f"'{name}' has no {PROCESSORS}, so LeRobot can't normalise its inputs. If it is "
                "older than 0.4, run `python -m lerobot.processor.migrate_policy_normalization`."
            )
        weights = sorted(each.name for each in self.folder.glob("*.safetensors"))
        for file in weights if any("model" in w for w in weights) else ["model.safetensors"]:
            _check_whole(existing_file(study, str(name / file)), name / file)
        self.is_exact = config["type"] in EXACT_TYPES
        self.action_size = int(config["output_features"]["action"]["shape"][0])
        features = config["input_features"]
        for each in (each for each in without if each not in features):
            raise JostleError(f"it has no feature '{each}'. {options(str(each), features)}")
        self.features = {
            key: each
            for key, each in features.items()
            if key not in without and ".empty_camera_" not in key
        }
        self._renamed = {
            new: old
            for step in _read(study, name / PROCESSORS).get("steps", ())
            for old, new in step.get("config", {}).get("rename_map", {}).items()
        }

    def read(self, observation: Mapping[str, Any]) -> dict[str, Any]:
        """The value of each feature. Pictures are still as the scene gives them."""
        values = {}
        for key, feature in self.features.items():
            field = self._field(key, observation)
            values[key] = value = np.asarray(observation[field])
            shape = tuple(feature["shape"])
            if feature["type"] == "VISUAL":
                if value.ndim != 3 or value.dtype != np.uint8:
                    raise MisfitError(f"'{key}' must be a picture of uint8, and '{field}' isn't.")
                shape = (*shape[1:], shape[0])
            if self.is_exact and value.shape != shape:
                raise MisfitError(
                    f"its feature '{key}' has the shape {shape}, but '{field}' has {value.shape}. "
                    "Was it trained on another environment?"
                )
        return values

    def _field(self, key: str, observation: Mapping[str, Any]) -> str:
        names = [key]
        for name in dict.fromkeys([self._renamed.get(key, key), key]):
            short = name.removeprefix("observation.")
            names += [name, *FIELDS.get(name, [short.replace("images.", "pixels.", 1), short])]
        fields = list(observation)  # Asking for an absent one would count as reading it.
        if field := next((name for name in names if name in fields), None):
            return field
        for name in names:
            observation.get(name)
        raise MisfitError(
            f"nothing feeds its feature '{key}'. The fields are: {', '.join(fields)}. Change the "
            f"scene's `options`, or write `inputs: {{{key}: FIELD}}` and `keep_fields: true`. On "
            "LIBERO, write `preset: libero`."
        )


def _read(study: Path, name: Path) -> Any:
    try:
        return json.loads(existing_file(study, str(name)).read_bytes())
    except ValueError:
        raise JostleError(f"'{name}' is cut off or damaged. Copy or save it again.") from None


def _check_whole(path: Path, name: Path) -> None:
    """A file of tensors opens with the length of a header, which says where each one ends."""
    size = path.stat().st_size
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        try:
            header = json.loads(file.read(min(length, size, 100_000_000)))
            ends = [each["data_offsets"][1] for each in header.values() if "data_offsets" in each]
        except (ValueError, AttributeError):
            ends = [size]
    if 8 + length + max(ends, default=0) != size:
        raise JostleError(f"'{name}' is cut off or damaged. Copy or save it again.")
