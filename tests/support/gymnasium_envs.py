"""Small Gymnasium environments whose physics can be worked out on paper."""

import gymnasium
import mujoco
import numpy as np
from gymnasium import spaces

from jostle.scenes import SceneSettings
from jostle.scenes.backends import open_scene

YARD = """
<mujoco>
  <option timestep="0.002" cone="{cone}" integrator="{integrator}"/>
  <worldbody>
    <light pos="0 0 3"/>
    <camera name="front" pos="0 -3 1" xyaxes="1 0 0 0 0 1"/>
    <geom name="floor" type="plane" size="9 9 1" friction="{friction}"/>
    <body name="crate" pos="0 0 0.05">
      <freejoint/>
      <geom type="box" size="0.2 0.2 0.05" mass="2" friction="{friction}"/>
    </body>
    <body name="balloon" pos="0 0 1.8" gravcomp="1">
      <freejoint/>
      <geom size="0.1" pos="0.1 0 0" mass="0.5" rgba="1 0 0 1"/>
    </body>
    <body name="cart" pos="0 3 1" euler="0 0 90">
      <joint name="rail" type="slide" axis="1 0 0" damping="4"/>
      <geom size="0.05" mass="2"/>
      <body pos="0 0 0.3"><geom size="0.01" mass="0" contype="0" conaffinity="0"/></body>
    </body>
    <body name="marker" mocap="true" pos="2 2 2"/>
  </worldbody>
  <actuator>
    <motor joint="rail" ctrlrange="-8 8"/>
    <motor name="brake" joint="rail" forcerange="-4 4"/>
  </actuator>
</mujoco>
"""


class Yard(gymnasium.Env):
    """A crate on the floor, a weightless balloon, a cart on a rail along y, and a marker.

    Its reset is careless on purpose: it clears no applied force, warning or warm start.
    """

    action_space = spaces.Box(-10, 10, (2,), np.float32)
    observation_space = spaces.Box(-np.inf, np.inf, (34,), np.float64)

    def __init__(self, friction=0.5, cone="elliptic", integrator="Euler"):
        text = YARD.format(friction=friction, cone=cone, integrator=integrator)
        self.model = mujoco.MjModel.from_xml_string(text)
        self.data = mujoco.MjData(self.model)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.data.qpos[:] = self.model.qpos0
        self.data.qpos[0] = (options or {}).get("crate_x", self.np_random.uniform(-0.1, 0.1))
        self.data.qvel[:] = self.data.ctrl[:] = 0
        self.data.mocap_pos[:] = 2
        mujoco.mj_forward(self.model, self.data)
        return self._get_obs(), {}

    def step(self, action):
        self.data.ctrl[:] = action
        mujoco.mj_step(self.model, self.data, nstep=10)
        return self._get_obs(), 0.0, False, False, {"is_success": False}

    def _get_obs(self):
        data = self.data
        return np.concatenate([data.body("crate").xpos, data.mocap_pos[0], data.qpos, data.qvel])


class Corridor(gymnasium.Env):
    """No MuJoCo: a Dict observation and a Discrete action. It takes its seed when it is built."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}
    action_space = spaces.Discrete(3, start=-1)
    observation_space = spaces.Dict(
        place=spaces.Discrete(99), goal=spaces.Dict(place=spaces.Box(0, 99, (1,)))
    )

    def __init__(self, layout=None, render_mode=None):
        self.render_mode = render_mode
        self.rng = np.random.default_rng(layout)

    def reset(self, *, seed=None, options=None):
        self.place = int(self.rng.integers(1, 90))
        self.goal = np.array([self.place + 3], np.float32)
        return self._observe(), {}

    def step(self, action):
        assert type(action) is int
        self.place += action
        return self._observe(), 0.0, False, False, {"arrived": self.place == self.goal[0]}

    def render(self):
        return np.full((40, 60, 3), self.place, np.uint8)

    def _observe(self):
        return {"place": self.place, "goal": {"place": self.goal}}


class Striped(gymnasium.Env):
    """No MuJoCo: its observation has a picture of a stripe, which the action moves, and a mask."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}
    action_space = spaces.Box(-1, 1, (1,))
    observation_space = spaces.Dict(
        pixels=spaces.Dict(top=spaces.Box(0, 255, (16, 16, 3), np.uint8)),
        mask=spaces.Box(0, 255, (16, 16), np.uint8),
    )

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        self.column = 8 + seed % 4
        return self._observe(), {}

    def step(self, action):
        self.column += round(float(action[0]))
        return self._observe(), 0.0, False, False, {"is_success": self.column == 4}

    def render(self):
        picture = np.zeros((16, 16, 3), np.uint8)
        picture[:, self.column] = 255
        return picture

    def _observe(self):
        return {"pixels": {"top": self.render()}, "mask": self.render()[..., 0]}


class FollowsASharpStripe:
    def act(self, observation):
        return [-1 if observation["pixels.top"].max() == 255 else 0]


class Rig(gymnasium.Env):
    """Any MuJoCo model. It shows where its bodies are, as MuJoCo leaves them after a step."""

    observation_space = spaces.Box(-np.inf, np.inf)

    def __init__(self, xml, low=-1.0):
        self.model = mujoco.MjModel.from_xml_string(xml)
        self.data = mujoco.MjData(self.model)
        self.action_space = spaces.Box(low, 1, (max(self.model.nu, 1),), np.float64)

    def reset(self, *, seed=None, options=None):
        mujoco.mj_resetData(self.model, self.data)
        mujoco.mj_forward(self.model, self.data)
        return self._get_obs(), {}

    def step(self, action):
        self.data.ctrl[:] = action[: self.model.nu]
        mujoco.mj_step(self.model, self.data, nstep=5)
        return self._get_obs(), 0.0, False, False, {"is_success": False}

    def _get_obs(self):
        return self.data.xpos[1:].flatten()


def doubled(env):
    return gymnasium.wrappers.TransformObservation(env, lambda o: 2 * o, env.observation_space)


WRAPPERS = {
    "Doubled": doubled,
    "Stacked": lambda env: gymnasium.wrappers.FrameStackObservation(env, 2),
    "Delayed": lambda env: gymnasium.wrappers.DelayObservation(env, 2),
}
gymnasium.register("Yard-v0", Yard, max_episode_steps=50)
gymnasium.register("Corridor-v0", Corridor)
gymnasium.register("Striped-v0", Striped, max_episode_steps=8)
gymnasium.register("Rig-v0", Rig, max_episode_steps=4)
for name, wrap in WRAPPERS.items():
    gymnasium.register(f"{name}Yard-v0", lambda wrap=wrap: wrap(Yard()), max_episode_steps=50)


def mjcf(world, rest=""):
    return f"<mujoco><worldbody>{world}</worldbody>{rest}</mujoco>"


def gymnasium_scene(task="Yard-v0", **settings):
    return open_scene("gymnasium", f"{__name__}:{task}", SceneSettings(**settings))
