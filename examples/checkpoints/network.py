"""A small network that lifts robosuite's cube, and the policy that runs a checkpoint of it."""

import numpy as np
import torch


def features(observation):
    """Where the cube is from the hand, and how far the fingers are apart, scaled to about ±1."""
    offset = observation["cube_pos"] - observation["robot0_eef_pos"]
    opening = np.subtract(*observation["robot0_gripper_qpos"])
    return torch.tensor([*np.tanh(20 * offset), 50 * (opening - 0.06)], dtype=torch.float32)


def make_network():
    """From the features to a motion in x, y and z, and the gripper's command."""
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    return torch.nn.Sequential(linear(4, 48), relu(), linear(48, 48), relu(), linear(48, 4))


def as_action(output):
    return np.array([*np.clip(output[:3], -1, 1), 0, 0, 0, np.sign(output[3])])


class Policy:
    def __init__(self, weights):
        self.network = make_network()
        with np.load(weights) as arrays:  # Plain arrays: loading them runs no code.
            self.network.load_state_dict({name: torch.tensor(arrays[name]) for name in arrays})

    @torch.no_grad()
    def act(self, observation):
        return as_action(self.network(features(observation)).numpy())
