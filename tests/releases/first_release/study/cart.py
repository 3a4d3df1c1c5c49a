"""A backend with parts and an event, and the kinds of effect that the manual has no example of."""

import numpy as np

from jostle.effects import ObservationTransform, PictureTransform, Switch, Text, Vector, WorldEffect
from jostle.scenes import Actuators, Bodies, Outcome, Scene


class Motor(Actuators):
    limit = 1.0

    def offers(self):
        return {"actuator": {"motor": {"force_limit": True, "control_limit": True}}}

    def restore(self):
        self.limit = 1.0

    def force_range(self, actuator):
        return np.array([-self.limit, self.limit])

    def scale_force_range(self, actuator, factor):
        self.limit *= factor

    control_range, scale_control_range = force_range, scale_force_range


class Load(Bodies):
    kg = 1.0

    def offers(self):
        traits = {"axes": [], "dynamic": True, "collides": False, "damped": False}
        return {"body": {"cart": traits}}

    def remember(self):
        self.remembered = self.kg

    def restore(self):
        self.kg = self.remembered

    def mass(self, body):
        return self.kg

    def scale_mass(self, body, factor):
        self.kg *= factor

    position = move = velocity = push = wrench = set_wrench = None
    friction = scale_friction = damping = scale_damping = None


class Cart(Scene):
    action_size = 1
    step_limit = 12
    events = ["halfway"]

    def __init__(self, task, settings):
        super().__init__(task, settings)
        self.parts = self.motor, self.load = Motor(), Load()
        self.wind = 0.0

    def reset(self, start):
        self.position = np.random.default_rng(start.seed).uniform(-1, -0.5, 1)

    def observe(self):
        return {"states": self.position.copy(), "instruction": self.task}

    def step(self, action):
        force = np.clip(action, *self.motor.force_range("motor"))
        self.position += 0.125 * force / self.load.kg + self.wind
        return Outcome(success=abs(self.position[0]) < 0.05, ended=self.position[0] < -1.5)

    def state(self):
        return self.position.copy()

    def happened(self, event):
        return self.position[0] > -0.4


class Wind(WorldEffect):
    """It declares no `needs`, so the scene is built anew after it."""

    def prepare(self):
        self.drawn["speed"] = self.rng.uniform(-0.05, 0)

    def measure(self):
        return self.scene.wind

    def apply(self):
        self.scene.wind += self.drawn["speed"]


class Flicker(ObservationTransform):
    arguments = {"size": Vector("of the flicker"), "mirrored": Switch("", default=False)}

    def transform(self, value, moment):
        flicker = moment.rng().uniform(-1, 1) * self.args["size"][0] / (1 + moment.step)
        return value - flicker if self.args["mirrored"] else value + flicker


class Dim(PictureTransform):
    arguments = {"to": Text("how dark", default="half")}

    def transform(self, value, moment):
        return value // {"half": 2, "quarter": 4}[self.args["to"]]


def goals(params, seed):
    return [{"goal": goal + seed / 8} for goal in params["goal"]["choices"]]
