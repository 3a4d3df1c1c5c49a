"""Train the last checkpoint further, with the delay that breaks it, and save it in runs/tuned/."""

from pathlib import Path

import gymnasium
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from jostle.gymnasium import Perturb

ENVS, STEPS = 8, 80_000


def make_env():
    # Each episode draws one of these conditions of the study. Clean ones keep it from forgetting.
    conditions = ["clean", "late-actions/steps=1", "late-actions/steps=2"]
    env = gymnasium.make("InvertedPendulum-v5", max_episode_steps=200)
    return Perturb.from_file(env, "scenarios.yaml", conditions=conditions)


torch.set_num_threads(1)
envs = make_vec_env(make_env, ENVS, seed=1)
envs = VecNormalize.load("runs/ppo/model_vecnormalize_40000_steps.pkl", envs)
agent = PPO.load("runs/ppo/model_40000_steps.zip", envs, device="cpu").learn(STEPS)
Path("runs/tuned").mkdir(exist_ok=True)
agent.save("runs/tuned/model.zip")
envs.save("runs/tuned/vecnormalize.pkl")
