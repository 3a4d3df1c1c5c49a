"""The limits of a MuJoCo model's actuators."""

from typing import Any

import numpy as np

from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.physics import Actuators
from jostle.scenes.scene import Array, Offers


class MujocoActuators(Actuators):
    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation

    def offers(self) -> Offers:
        return {
            "actuator": {
                name: {
                    "force_limit": bool(actuator.forcelimited[0] and actuator.forcerange.any()),
                    "control_limit": bool(actuator.ctrllimited[0] and actuator.ctrlrange.any()),
                }
                for name in self.simulation.names("actuator")
                for actuator in [self._actuator(name)]
            }
        }

    def remember(self) -> None:
        self.simulation.remember()

    def restore(self) -> None:
        self.simulation.restore()

    def force_range(self, actuator: str) -> Array:
        return np.array(self._actuator(actuator).forcerange)

    def scale_force_range(self, actuator: str, factor: float) -> None:
        self._actuator(actuator).forcerange[:] *= factor

    def control_range(self, actuator: str) -> Array:
        return np.array(self._actuator(actuator).ctrlrange)

    def scale_control_range(self, actuator: str, factor: float) -> None:
        self._actuator(actuator).ctrlrange[:] *= factor

    def _actuator(self, name: str) -> Any:
        return self.simulation.model.actuator(self.simulation.index("actuator", name))
