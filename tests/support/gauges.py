"""A scene of one step, whose policies fail on planted readings of its gauges."""

import json

from support.faults import CuedStudy

SOURCE = """
import os, time
from pathlib import Path

import gymnasium
import numpy as np

GAUGES = ("alone", "left", "right", "crash", "error", "idle")
BOX = gymnasium.spaces.Box(-9, 9, (1,), np.float64)


class Gauges(gymnasium.Env):
    observation_space = gymnasium.spaces.Dict(dict.fromkeys(GAUGES, BOX))
    action_space = BOX

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.readings = {name: self.np_random.uniform(0, 0.01, 1) for name in GAUGES}
        return self.readings, {}

    def step(self, action):
        if action[0] == 2:
            raise RuntimeError("the solver diverged")
        return self.readings, 0.0, True, False, {"is_success": bool(action[0] == 1)}


gymnasium.register("Gauges-v0", Gauges)


class Reader:
    def __init__(self, sturdy=False, hopeless=False):
        self.sturdy, self.hopeless, self.begun = sturdy, hopeless, 0

    def reset(self, seed):
        with open("begun.log", "a") as log:
            print("reader", seed, os.getpid(), file=log)
        self.begun += 1
        if self.begun == 60 and (cue := Path("hang.cue")).exists():
            cue.rename("hanging")
            time.sleep(600)

    def act(self, observation):
        high = {name for name in GAUGES if observation[name][0] >= 0.5}
        if os.environ.get("BROKEN") or ("crash" in high and not self.sturdy):
            raise ValueError("off the scale")
        fails = "alone" in high or ({"left", "right"} <= high and not self.sturdy)
        return [2 if "error" in high else 0 if fails or self.hopeless else 1]
"""
SCENE = {"backend": "gymnasium", "tasks": ["gauges:Gauges-v0"], "max_steps": 3}


def reader(**args):
    return {"python": "gauges:Reader", "args": args}


def pushing(*gauges, **options):
    """A hunt with an axis for each of these gauges, which raises its reading by up to 1."""
    args = {"delta": [1], "scale": {"search": [0, 1]}}
    axes = [{"type": "offset_observation", "target": name, "args": args} for name in gauges]
    hunt = {"episodes": 400, **options}
    return {"id": "push", "scene": "gauges", "hunt": hunt, "perturbations": axes}


class GaugeStudy(CuedStudy):
    def __init__(self, folder, *sets, **config):
        defaults = {"scenes": {"gauges": dict(SCENE)}, "policies": {"a": reader()}}
        super().__init__(folder, list(sets), **(defaults | config))
        (self.folder / "gauges.py").write_text(SOURCE)

    def hunts(self, link="latest"):
        return json.loads((self.results.root / link / "hunt.json").read_text())["hunts"]


def confirmed(hunt):
    """Each confirmed weakness of a hunt, by the names of its gauges."""
    found = (each for each in hunt["weaknesses"] if each["confirmed"])
    return {" ".join(p["target"] for p in each["perturbations"]): each for each in found}
