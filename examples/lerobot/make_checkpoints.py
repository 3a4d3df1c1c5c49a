"""Save a small ACT and a small Diffusion Policy for PushT in outputs/, as LeRobot's training does.

Their weights are random. `lerobot-train --dataset.repo_id=lerobot/pusht` trains real ones.
"""

import torch
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.policies.factory import get_policy_class, make_policy_config, make_pre_post_processors

SIZES = {
    "act": {"dim_model": 64, "dim_feedforward": 128, "chunk_size": 10, "n_action_steps": 10},
    "diffusion": {"down_dims": (32, 64), "num_inference_steps": 5, "n_action_steps": 8},
}
INPUTS = {
    "observation.image": PolicyFeature(FeatureType.VISUAL, (3, 96, 96)),
    "observation.state": PolicyFeature(FeatureType.STATE, (2,)),
}
OUTPUTS = {"action": PolicyFeature(FeatureType.ACTION, (2,))}


def statistics(shape, high):
    values = {"min": 0, "max": high, "mean": high / 2, "std": high / 4}
    return {name: torch.full(shape, float(value)) for name, value in values.items()}


STATISTICS = {key: statistics((2,), 512) for key in ("observation.state", "action")}
STATISTICS["observation.image"] = statistics((3, 1, 1), 1)

for name, sizes in SIZES.items():
    torch.manual_seed(0)
    config = make_policy_config(
        name,
        input_features=INPUTS,
        output_features=OUTPUTS,
        pretrained_backbone_weights=None,  # Or it downloads a ResNet.
        device="cpu",
        **sizes,
    )
    processors = make_pre_post_processors(config, dataset_stats=STATISTICS)
    for part in (get_policy_class(name)(config), *processors):
        part.save_pretrained(f"outputs/{name}")
