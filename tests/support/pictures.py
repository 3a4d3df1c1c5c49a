"""A toy study that has pictures: a white dot walks to the middle of a grey field."""

from contextlib import chdir

import imageio_ffmpeg
import numpy as np

from jostle.cli.main import main
from support.studies import Study, walker

ENVIRONMENT = """
import os

import gymnasium
import numpy as np
from toy_envs import Reach


class Drawn(Reach):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}

    def __init__(self, render_mode=None):
        super().__init__()
        self.steps = 0

    def reset(self, seed=None, options=None):
        self.steps = 0
        return super().reset(seed, options)

    def step(self, action):
        if os.environ.get("TOY_GUST") == str(self.steps):
            self.position += 1e-9
        self.steps += 1
        return super().step(action)

    def render(self):
        with open(os.environ.get("TOY_CALLS", os.devnull), "a") as file:
            print("picture", file=file)
        if "TOY_BLIND" in os.environ and self.steps > 2:  # Once the probe has passed.
            os.abort()
        picture = np.full((32, 32, 3), 128, np.uint8)
        row, column = (16 + 12 * self.position).round().clip(1, 30).astype(int)
        picture[row - 1 : row + 2, column - 1 : column + 2] = 255
        return picture


gymnasium.register("Drawn-v0", Drawn)
"""
CAMERAS = {"top": {"width": 32, "height": 32}}
STALL = {"type": "drop_observation", "target": "states", "at_step": 2, "until_step": 18}
BLACKOUT = {"type": "drop_observation", "target": "images.top", "at_step": 3, "until_step": 6}


def drawn_study(folder, **config):
    """`stall` fails every episode. `blackout` only darkens pictures that the policy never reads."""
    scene = {"backend": "gymnasium", "tasks": ["drawn:Drawn-v0"], "max_steps": 20}
    sets = [
        {"id": "stall", "scene": "reach", "perturbations": [STALL]},
        {"id": "blackout", "scene": "reach", "perturbations": [BLACKOUT]},
    ]
    defaults = {"scenes": {"reach": scene | {"cameras": CAMERAS}}, "policies": {"a": walker("a")}}
    study = Study(folder, sets, **defaults | config)
    (study.folder / "drawn.py").write_text(ENVIRONMENT)
    return study


def jostle_in(study, capsys, *arguments, code=0):
    """In this process, which is quicker than `study.jostle`. Returns all that it printed."""
    capsys.readouterr()
    with chdir(study.folder):
        returned = main(list(map(str, arguments)))
    printed = "".join(capsys.readouterr())
    assert returned == code, printed
    return printed


def episode_of(study, condition, seed=0):
    return next(r for r in study.rows() if (r["condition"], r["seed"]) == (condition, seed))


def read_video(path):
    reader = imageio_ffmpeg.read_frames(str(path))
    width, height = next(reader)["size"]
    return np.array([np.frombuffer(frame, np.uint8).reshape(height, width, 3) for frame in reader])
