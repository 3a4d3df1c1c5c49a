"""Policies that a library saved to disk. Each kind has an adapter, and a key in config.yaml."""

from jostle.policies.checkpoints.adapter import Adapter
from jostle.policies.checkpoints.lerobot.adapter import LerobotAdapter
from jostle.policies.checkpoints.onnx.adapter import OnnxAdapter
from jostle.policies.checkpoints.sb3.adapter import Sb3Adapter

KINDS: dict[str, type[Adapter]] = {
    "sb3": Sb3Adapter,
    "onnx": OnnxAdapter,
    "lerobot": LerobotAdapter,
}
"""The adapters, by the key of a policy that names such a checkpoint."""
