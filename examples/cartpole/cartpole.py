"""Gymnasium's cart-pole with a measure of success, and a controller for it."""

import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv


class Balance(CartPoleEnv):
    def step(self, action):
        observation, reward, fell, truncated, _ = super().step(action)
        return observation, reward, fell, truncated, {"is_success": not fell}


gymnasium.register("Balance-v0", Balance)


class Controller:
    """Pushes the cart towards the side that the pole is falling to."""

    def __init__(self, damping):
        self.damping = damping

    def act(self, observation):
        _, _, angle, spin = observation["states"]
        return [int(angle + self.damping * spin > 0)]
