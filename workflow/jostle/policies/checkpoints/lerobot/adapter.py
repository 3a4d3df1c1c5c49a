"""A LeRobot policy, driven as `lerobot-eval` drives it."""

import json
import re
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np

from jostle.errors import JostleError
from jostle.files import at_home
from jostle.policies.checkpoints.adapter import Adapter, Needs, Offer
from jostle.policies.checkpoints.lerobot.saved import CONFIG, Saved, model_folder

_ON_THE_HUB = re.compile(r"(\w[\w.-]*/[\w.-]+)@([0-9a-f]{40})")
QUEUEING_TYPES = ("act", "diffusion", "smolvla", "pi0", "pi05")
"""The types that look only at the last `n_obs_steps` observations before each inference."""
MEMORY = ("use_visual_memory", "use_proprioceptive_memory")
"""The keys under which one of them looks at every step after all."""


class LerobotAdapter(Adapter):
    refused_keys = {
        "replan": "LeRobot keeps its own queue of actions. Write `args: {n_action_steps: N}`",
        "history": "LeRobot keeps its own history. Remove it",
    }

    def __init__(self, path: str, without: Any = (), **overrides: Any) -> None:
        """`overrides` replace keys of its config.json, as `--policy.KEY` does."""
        from lerobot.configs.policies import PreTrainedConfig
        from lerobot.policies.factory import get_policy_class, make_pre_post_processors

        if hub := _ON_THE_HUB.fullmatch(path):
            from huggingface_hub import snapshot_download

            path = snapshot_download(hub[1], revision=hub[2])
        self.saved = saved = Saved(Path(), path, without)
        flags = [
            f"--{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in overrides.items()
        ]
        config = PreTrainedConfig.from_pretrained(saved.folder, cli_overrides=flags)
        if saved.is_exact:  # Its own weights replace the ResNet's, which needn't be downloaded.
            config.pretrained_backbone_weights = None
        self.config, kind = config, get_policy_class(config.type)
        self.policy = kind.from_pretrained(saved.folder, config=config, strict=saved.is_exact)
        changes = {
            "device_processor": {"device": str(config.device)},
            "rename_observations_processor": {"rename_map": {}},
        }
        self.before, self.after = make_pre_post_processors(
            config, pretrained_path=str(saved.folder), preprocessor_overrides=changes
        )
        with suppress(ImportError):  # Older versions have no relative actions to anchor.
            from lerobot.processor import bind_relative_anchor

            bind_relative_anchor(self.policy, self.before)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        folder = model_folder(path)
        has_weights = (folder / CONFIG).is_file() and any(folder.glob("*.safetensors"))
        return has_weights or bool(_ON_THE_HUB.fullmatch(str(path)))

    @classmethod
    def needs(cls, folder: Path, path: str, args: Mapping[str, Any]) -> Needs:
        if _ON_THE_HUB.fullmatch(path):
            return Needs({}, ("lerobot",), label=path)
        if not (folder / at_home(path)).is_dir():
            raise JostleError(
                f"'{path}' is no folder. Name a `pretrained_model` folder, or a model on the hub "
                "with its commit's 40 digits, as `owner/name@COMMIT`."
            )
        saved = Saved(folder, path, args.get("without", ()))
        return Needs({"folder": saved.folder}, ("lerobot",))

    @classmethod
    def check_fit(cls, folder: Path, path: str, args: Mapping[str, Any], offer: Offer) -> None:
        if not _ON_THE_HUB.fullmatch(path):
            saved = Saved(folder, path, args.get("without", ()))
            saved.read(offer.observation)
            offer.check_action_size(saved.action_size)

    def reset(self, seed: int) -> None:
        for each in (self.policy, self.before, self.after):
            each.reset()

    def act(self, observation: Mapping[str, Any]) -> Any:
        """A chunk that lasts until the network next needs an observation."""
        import torch

        batch = {key: as_tensor(value) for key, value in self.saved.read(observation).items()}
        batch["task"] = [self._task(observation)]
        batch, config = self.before(batch), self.config
        casting = torch.autocast(torch.device(config.device).type) if config.use_amp else None
        chunk: list[Any] = []
        with casting or nullcontext():
            while not chunk or self._queued() >= config.n_obs_steps:
                with torch.inference_mode():
                    action = self.policy.select_action(dict(batch))
                action = action["action"] if isinstance(action, Mapping) else action
                chunk.append(self.after(action)[0].float().cpu().numpy())
        return np.array(chunk)

    def _task(self, observation: Mapping[str, Any]) -> str:
        """ACT and Diffusion Policy ignore it, so a change to it mustn't count as read."""
        if self.saved.is_exact:
            return ""
        return str(observation.get("task" if "task" in list(observation) else "instruction", ""))

    def _queued(self) -> int:
        """How many actions it will give without a look, if that is known."""
        if self.config.type not in QUEUEING_TYPES or any(
            getattr(self.config, k, 0) for k in MEMORY
        ):
            return 0
        queues = getattr(self.policy, "_queues", None) or {}
        return len(getattr(self.policy, "_action_queue", None) or queues.get("action", ()))


def as_tensor(value: Any) -> Any:
    import torch

    tensor = torch.from_numpy(np.array(value))[None]
    if value.ndim == 3 and value.dtype == np.uint8:
        return tensor.permute(0, 3, 1, 2).contiguous().float() / 255
    return tensor.float()
