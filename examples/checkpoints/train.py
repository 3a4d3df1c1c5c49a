"""Train the network to imitate a scripted teacher, and save an early and a late checkpoint.

It wrote the weights that come with this study. Run it from this folder: python train.py
"""

import numpy as np
import robosuite
import torch
from network import as_action, features, make_network, measure

DEMONSTRATIONS = 24
STEPS = 60
CHECKPOINTS = {50: "early.npz", 4000: "late.npz"}
"""After how many updates each is saved."""


def teacher(observation):
    """Line up above the cube, go down, close the fingers, and rise once they hold it."""
    offset, turn, opening = measure(observation)
    if np.linalg.norm(offset) < 0.015 + 0.015 * (opening < 0.07):
        return np.array([0, 0, 1, 0, 1] if opening < 0.055 else [*30 * offset, turn, 1])
    offset[2] += np.clip(5 * (np.hypot(*offset[:2]) - 0.008), 0, 0.06)
    return np.array([*np.clip(30 * offset, -1, 1), turn, -1])


def demonstrate():
    """The teacher's hand is shaken, so that it also shows how to recover."""
    headless = {"has_offscreen_renderer": False, "use_camera_obs": False}
    env = robosuite.make("Lift", robots="Panda", hard_reset=False, seed=0, **headless)
    random, inputs, targets = np.random.default_rng(0), [], []
    for _ in range(DEMONSTRATIONS):
        observation = env.reset()
        for _ in range(STEPS):
            inputs.append(features(observation))
            targets.append(teacher(observation))
            shaken = targets[-1] + [*random.normal(0, 0.4, 3), 0, 0]
            observation, lifted, _, _ = env.step(as_action(shaken))
            if lifted:
                break
    return torch.stack(inputs), torch.tensor(np.array(targets), dtype=torch.float32)


def train(inputs, targets):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = make_network()
    optimiser = torch.optim.Adam(network.parameters(), lr=0.003)
    for update in range(1, max(CHECKPOINTS) + 1):
        batch = torch.randint(len(inputs), (128,))
        loss = torch.nn.functional.mse_loss(network(inputs[batch]), targets[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if file := CHECKPOINTS.get(update):
            np.savez(file, **{name: value.numpy() for name, value in network.state_dict().items()})
            print(f"Saved {file} after {update} updates, at a loss of {loss.item():.3f}.")


if __name__ == "__main__":
    train(*demonstrate())
