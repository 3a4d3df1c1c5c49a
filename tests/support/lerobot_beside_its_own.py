"""Run in LeRobot's environment: what its own evaluation does, or how far Jostle is from that."""

import json
import sys
from unittest.mock import MagicMock

import gymnasium
import numpy as np
import torch


def actions_on_pusht(steps, asked):
    from lerobot.configs.policies import PreTrainedConfig
    from lerobot.policies.factory import get_policy_class, make_pre_post_processors
    from lerobot.processor import PolicyProcessorPipeline
    from lerobot.scripts.lerobot_eval import rollout

    def make():
        options = {"obs_type": "pixels_agent_pos", "max_episode_steps": int(steps)}
        return gymnasium.make("gym_pusht:gym_pusht/PushT-v0", **options)

    for keys, seed in json.loads(asked):
        flags = [f"--{name}={value}" for name, value in keys.get("args", {}).items()]
        config = PreTrainedConfig.from_pretrained(keys["lerobot"], cli_overrides=flags)
        policy = get_policy_class(config.type).from_pretrained(keys["lerobot"], config=config)
        processors = make_pre_post_processors(config, pretrained_path=keys["lerobot"])
        unchanged = [PolicyProcessorPipeline(steps=[]) for _ in range(2)]
        env = gymnasium.vector.SyncVectorEnv([make])
        torch.manual_seed(seed)
        yield rollout(env, policy, *unchanged, *processors, seeds=[seed])["action"][0].tolist()


def gaps_on_libero(file):
    # Its module imports LIBERO, which converting an observation doesn't use.
    for name in ("libero", "libero.libero", "libero.libero.envs"):
        sys.modules[name] = MagicMock()
    from lerobot.envs.utils import prepare_canonical_observation
    from lerobot.sim.integrations.libero import canonical_observation

    from jostle.policies.checkpoints.lerobot.adapter import as_tensor
    from jostle.policies.policy import PolicySettings
    from jostle.policies.wiring.wiring import Wiring

    step = dict(np.load(file))
    hand = {"pos": step["robot0_eef_pos"], "quat": step["robot0_eef_quat"]}
    raw = {
        "pixels": {"image": step["agentview_image"], "image2": step["robot0_eye_in_hand_image"]},
        "robot_state": {"eef": hand, "gripper": {"qpos": step["robot0_gripper_qpos"]}},
    }
    batch = {name: value[None] for name, value in canonical_observation(raw).items()}
    ours = Wiring(PolicySettings(kind="lerobot", preset="libero")).show([step])
    return {
        name: float((as_tensor(ours[name]) - theirs).abs().max())
        for name, theirs in prepare_canonical_observation(batch).items()
    }


if __name__ == "__main__":
    scene, *arguments = sys.argv[1:]
    found = gaps_on_libero(*arguments) if scene == "libero" else [*actions_on_pusht(*arguments)]
    print(json.dumps(found))
