# my_world_effects.py
from jostle.effects import Number, WorldEffect
from jostle.scenes import Bodies


class AddPayload(WorldEffect):
    """Adds mass to a body."""

    arguments = {"kg": Number(minimum=0)}
    level = "kg"
    identity = {"kg": 0}
    needs = (Bodies,)
    target_kinds = ("body",)

    def measure(self):
        return {body: self.scene.part(Bodies).mass(body) for body in self.targets}

    def apply(self):
        for body, mass in self.measure().items():
            self.scene.part(Bodies).scale_mass(body, 1 + self.args["kg"] / mass)
