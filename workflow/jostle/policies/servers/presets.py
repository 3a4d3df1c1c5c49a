"""What the policies of a known family expect, as keys that a study could spell out itself."""

from dataclasses import dataclass, field
from typing import Any

from jostle.policies.servers.inputs import Input, read_inputs


@dataclass(frozen=True)
class Preset:
    protocol: str | None = None
    inputs: dict[str, Any] = field(default_factory=dict)
    replan: int | None = None
    state: str | None = None
    """The rotation convention that the family expects in `states`."""
    camera_side: int | None = None
    """The side, in pixels, at which the family's training pictures were rendered."""


def _libero_picture(camera: str) -> dict[str, Any]:
    # openpi turns the raw picture by 180°. Ours is already upright, which leaves a mirror.
    return {"from": f"images.{camera}", "flip": "horizontal", "size": 224}


PRESETS = {
    "libero": Preset(
        "openpi",
        inputs={
            "observation/image": _libero_picture("agentview"),
            "observation/wrist_image": _libero_picture("robot0_eye_in_hand"),
            "observation/state": "states",
            "prompt": "instruction",
        },
        replan=5,
        state="robosuite",
        camera_side=256,
    ),
}


def find_preset(name: str | None) -> Preset:
    """The named preset. It is empty for no name, and for a wrong one, which the plan refuses."""
    return PRESETS.get(name or "", Preset())


def inputs_with_preset(preset: str | None, declared: dict[str, Any]) -> list[Input]:
    return read_inputs(find_preset(preset).inputs | declared)
