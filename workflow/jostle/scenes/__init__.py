"""What a scene offers, and a folder per backend. The names here are public."""

from jostle.scenes.physics import Actuators, Bodies
from jostle.scenes.scene import Outcome, Part, Scene, SceneSettings, Start

__all__ = ["Actuators", "Bodies", "Outcome", "Part", "Scene", "SceneSettings", "Start"]
