"""Gymnasium environments: a point that needs NumPy alone, and a yard on MuJoCo."""

import gymnasium
import numpy as np
from gymnasium import spaces

YARD = """
<mujoco>
  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="32" height="32" rgb1=".2 .3 .4"/>
    <material name="tiles" texture="tiles"/>
  </asset>
  <worldbody>
    <light pos="0 0 3" directional="true"/>
    <camera name="front" pos="0 -2 1" xyaxes="1 0 0 0 1 2"/>
    <geom name="floor" type="plane" size="9 9 1" material="tiles"/>
    <body name="crate" pos="0 0 0.05">
      <freejoint/>
      <geom type="box" size="0.2 0.2 0.05" mass="2"/>
    </body>
    <body name="cart" pos="0 1 0.5">
      <joint name="rail" type="slide" axis="1 0 0" damping="4"/>
      <geom size="0.05" mass="2"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="drive" joint="rail" ctrlrange="-8 8"/>
    <motor name="brake" joint="rail" forcerange="-4 4"/>
  </actuator>
</mujoco>
"""


class Point(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}
    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)
    action_space = spaces.Box(-1, 1, (2,), np.float32)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.np_random.uniform(0.4, 0.7, 2) + (options or {}).get("offset", 0)
        return self.position.copy(), {}

    def step(self, action):
        self.position += 0.1 * np.clip(action, -1, 1)
        success = bool(np.abs(self.position).max() < 0.1)
        return self.position.copy(), 0.0, False, False, {"is_success": success}

    def render(self):
        rng = np.random.default_rng(self.position.view(np.uint64))
        return rng.integers(0, 256, (24, 32, 3), np.uint8)


class Corridor(gymnasium.Env):
    """A Dict observation and a Discrete action. It takes its seed when it is built."""

    observation_space = spaces.Dict(place=spaces.Box(-99, 99, (1,), np.float32))
    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, layout=None):
        self.start = np.random.default_rng(layout).uniform(1, 3, 1).astype(np.float32)

    def reset(self, seed=None, options=None):
        self.place = self.start
        return {"place": self.place}, {}

    def step(self, action):
        self.place = self.place + np.float32(action)
        return {"place": self.place}, 0.0, False, False, {"near": bool(self.place[0] < 2)}


class Yard(gymnasium.Env):
    observation_space = spaces.Box(-np.inf, np.inf, (15,), np.float64)
    action_space = spaces.Box(-10, 10, (2,), np.float64)

    def __init__(self, render_mode=None):
        import mujoco

        self.mujoco = mujoco
        self.model = mujoco.MjModel.from_xml_string(YARD)
        self.data = mujoco.MjData(self.model)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.mujoco.mj_resetData(self.model, self.data)
        self.data.qvel[0] = self.np_random.uniform(1, 2)
        self.mujoco.mj_forward(self.model, self.data)
        return self._get_obs(), {}

    def step(self, action):
        self.data.ctrl[:] = action
        self.mujoco.mj_step(self.model, self.data, nstep=10)
        return self._get_obs(), 0.0, False, False, {"is_success": False}

    def _get_obs(self):
        return np.concatenate([self.data.qpos, self.data.qvel])


for world in (Point, Corridor, Yard):
    gymnasium.register(f"{world.__name__}-v0", world)
