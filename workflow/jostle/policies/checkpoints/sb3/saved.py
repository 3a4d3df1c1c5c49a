"""An agent's zip file, read without its library."""

import json
import zipfile
import zlib
from base64 import b64decode
from pathlib import Path
from typing import Any

from jostle.errors import JostleError, options
from jostle.policies.checkpoints.sb3 import pickles

PICKLED = ":serialized:"
STATES = "states"
MOST_DATA_BYTES = 1 << 30
ALGORITHMS = {
    "recurrentppo": ("sb3_contrib:RecurrentPPO", "_last_lstm_states"),
    "qrdqn": ("sb3_contrib:QRDQN", "n_quantiles"),
    "tqc": ("sb3_contrib:TQC", "top_quantiles_to_drop_per_net"),
    "crossq": ("sb3_contrib:CrossQ", "target_entropy", "policy_delay"),
    "trpo": ("sb3_contrib:TRPO", "cg_damping"),
    "ars": ("sb3_contrib:ARS", "n_delta"),
    "dqn": ("stable_baselines3:DQN", "exploration_rate"),
    "sac": ("stable_baselines3:SAC", "target_entropy"),
    "td3": ("stable_baselines3:TD3", "policy_delay"),
    "ddpg": ("stable_baselines3:DDPG", "policy_delay"),
    "ppo": ("stable_baselines3:PPO", "clip_range"),
    "a2c": ("stable_baselines3:A2C", "gae_lambda"),
}
"""Each one's class, and the attributes that it saves and no later one does. A file has no name."""


class Saved:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with zipfile.ZipFile(path) as archive:
                if not {"data", "policy.pth"} <= set(archive.namelist()):
                    raise ValueError  # If it is cut off, this is one of the zip files inside it.
                if archive.getinfo("data").file_size > MOST_DATA_BYTES:
                    raise JostleError(f"the `data` in '{path.name}' is larger than 1 GiB.")
                self.data: dict[str, Any] = json.loads(archive.read("data"))
        except (zipfile.BadZipFile, zlib.error, ValueError):
            raise JostleError(
                f"'{path.name}' is cut off, or no file of Stable-Baselines3. Copy or save it again."
            ) from None

    def is_pickled(self, name: str) -> bool:
        return isinstance(self.data[name], dict) and PICKLED in self.data[name]

    def pickle(self, name: str) -> bytes:
        return b64decode(self.data[name][PICKLED])

    def algorithm(self, named: Any) -> str:
        """The class that loads it, as `module:Class`."""
        module = self.data["policy_class"].get("__module__", "")
        if ".maskable" in module or module.startswith("sbx"):
            raise JostleError(
                f"'{self.path.name}' is MaskablePPO's or SBX's, which need a policy class of yours."
            )
        if named is not None:
            if (name := str(named).lower()) not in ALGORITHMS:
                raise JostleError(f"there is no algorithm '{named}'. {options(name, ALGORITHMS)}")
            return ALGORITHMS[name][0]
        for reference, *attributes in ALGORITHMS.values():
            if self.data.keys() >= set(attributes):
                return reference
        raise JostleError(
            f"'{self.path.name}' doesn't show its algorithm. Name it with `args: {{algorithm: "
            f"NAME}}`. {options('', ALGORITHMS)}"
        )

    @property
    def was_normalised(self) -> bool | None:
        """Whether it was trained inside a VecNormalize. Only an on-policy agent's file tells."""
        if self.data.get("_last_obs") is None or "buffer_size" in self.data:
            return None
        return self.data.get("_last_original_obs") is not None

    def space(self, name: str) -> Any:
        """The attributes of its `observation_space` or `action_space`."""
        return pickles.look(self.pickle(name))


def parts_of(space: Any) -> dict[str, Any]:
    """An observation space's parts, by the fields that feed them."""
    return dict(space.spaces) if hasattr(space, "spaces") else {STATES: space}


def shape_of(space: Any) -> tuple[int, ...]:
    return tuple(map(int, vars(space).get("_shape") or vars(space).get("shape") or ()))
