"""Train PPO to balance a pole, and keep ten checkpoints in runs/ppo/."""

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

ENVS, STEPS, CHECKPOINTS = 8, 40_000, 10

torch.set_num_threads(1)
envs = VecNormalize(make_vec_env("InvertedPendulum-v5", ENVS, seed=0))
saving = CheckpointCallback(
    STEPS // CHECKPOINTS // ENVS, "runs/ppo", name_prefix="model", save_vecnormalize=True
)
PPO("MlpPolicy", envs, n_steps=250, batch_size=125, seed=0, device="cpu").learn(STEPS, saving)
