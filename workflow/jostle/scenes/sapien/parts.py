"""The parts of a SAPIEN scene that effects act on."""

from jostle.scenes.sapien.actuators import SapienActuators
from jostle.scenes.sapien.arms import SapienArms
from jostle.scenes.sapien.bodies import SapienBodies
from jostle.scenes.sapien.layout import SapienLayout
from jostle.scenes.sapien.materials import SapienMaterials
from jostle.scenes.sapien.optics import SapienCameras, SapienLights
from jostle.scenes.sapien.scene import SapienScene
from jostle.scenes.scene import Part


def make_parts(scene: SapienScene) -> list[Part]:
    physical = (SapienActuators, SapienBodies, SapienArms, SapienLayout)
    visual = (SapienLights, SapienCameras, SapienMaterials) if scene.settings.cameras else ()
    return [part(scene) for part in (*physical, *visual)]
