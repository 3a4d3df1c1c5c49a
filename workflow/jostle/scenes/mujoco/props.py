"""Adding props to a running simulation.

A compiled model can't grow, and spare bodies would slow every clean episode and change its
rounding. So an episode with props moves to a larger model, in which all else keeps its index.
"""

from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np

from jostle.errors import JostleError
from jostle.scenes.layout import PROP_DENSITY, Prop

PROP_PREFIX = "prop_"
EDITABLE = ("actuator_", "body_", "cam_", "dof_", "geom_", "jnt_", "light_", "mat_", "site_")
STATE = ("qpos", "qvel", "act", "ctrl", "qacc_warmstart", "qfrc_applied", "xfrc_applied")
SIZES = {"box": [0, 1, 2], "cylinder": [0, 2], "sphere": [0]}
VISIBLE_GROUP = 1


def with_props(xml: str, props: Sequence[Prop], model: Any, data: Any) -> tuple[Any, Any]:
    """A copy of the model and data, in their current state, with the props added to `xml`."""
    root = ElementTree.fromstring(xml)
    world = ElementTree.SubElement(root, "worldbody")
    world.extend(_body(f"{PROP_PREFIX}{index}", prop) for index, prop in enumerate(props))
    larger = mujoco.MjModel.from_xml_string(ElementTree.tostring(root, encoding="unicode"))
    if any(model.geom(i).name != larger.geom(i).name for i in range(model.ngeom)):
        raise JostleError("The task's model isn't the one in its XML, so nothing can be added.")

    for name in filter(lambda name: name.startswith(EDITABLE), dir(model)):
        values = getattr(model, name)
        if isinstance(values, np.ndarray) and values.dtype.kind == "f":
            getattr(larger, name)[: len(values)] = values
    larger.tex_data[:] = model.tex_data
    # The clipping planes and the shadow maps follow from these.
    larger.stat.extent, larger.stat.center = model.stat.extent, model.stat.center

    its_data = mujoco.MjData(larger)
    its_data.time = data.time
    for name in (*STATE, "mocap_pos", "mocap_quat"):
        values = getattr(data, name)
        getattr(its_data, name)[: len(values)] = values
    return larger, its_data


def _body(name: str, prop: Prop) -> ElementTree.Element:
    turn = [np.cos(prop.yaw / 2), 0, 0, np.sin(prop.yaw / 2)]
    body = ElementTree.Element("body", name=name, pos=_text(prop.position), quat=_text(turn))
    ElementTree.SubElement(body, "freejoint", name=name)
    shape = {"type": prop.shape, "size": _text(prop.half_size[SIZES[prop.shape]])}
    # robosuite takes mass from the geoms of group 0, and shows those of group 1.
    solid = {"name": f"{name}_solid", "group": "0", "density": str(PROP_DENSITY)}
    skin = {"name": f"{name}_skin", "group": str(VISIBLE_GROUP), "contype": "0", "conaffinity": "0"}
    ElementTree.SubElement(body, "geom", shape | solid)
    ElementTree.SubElement(body, "geom", shape | skin, mass="0", rgba=_text([*prop.color, 1]))
    return body


def _text(numbers: Any) -> str:
    return " ".join(repr(float(number)) for number in numbers)
