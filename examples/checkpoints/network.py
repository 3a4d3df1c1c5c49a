"""A small network that lifts robosuite's cube, and the policy that runs a checkpoint of it."""

import numpy as np
import torch


def measure(observation):
    """Where the cube is from the hand, the turn to its nearest face, and the fingers' opening."""
    cube, hand = observation["cube_quat"], observation["robot0_eef_quat"]
    turn = 2 * (np.arctan2(cube[2], cube[3]) - np.arctan2(hand[1], hand[0]))
    return (
        observation["cube_pos"] - observation["robot0_eef_pos"],
        (turn + np.pi / 4) % (np.pi / 2) - np.pi / 4,
        np.subtract(*observation["robot0_gripper_qpos"]),
    )


def features(observation):
    """Scaled to about ±1."""
    offset, turn, opening = measure(observation)
    return torch.tensor([*np.tanh(20 * offset), turn, 50 * (opening - 0.06)], dtype=torch.float32)


def make_network():
    """From the features to a motion in x, y and z, a turn, and the gripper's command."""
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    return torch.nn.Sequential(linear(5, 48), relu(), linear(48, 48), relu(), linear(48, 5))


def as_action(output):
    return np.array([*np.clip(output[:3], -1, 1), 0, 0, output[3], np.sign(output[4])])


class Policy:
    def __init__(self, weights):
        self.network = make_network()
        with np.load(weights) as arrays:  # Plain arrays: loading them runs no code.
            self.network.load_state_dict({name: torch.tensor(arrays[name]) for name in arrays})

    @torch.no_grad()
    def act(self, observation):
        return as_action(self.network(features(observation)).numpy())
