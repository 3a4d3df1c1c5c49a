"""Presets: what a benchmark's own harness gives a policy, mostly as `inputs`."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from jostle.policies.wiring.inputs import Input, read_inputs


@dataclass(frozen=True)
class Preset:
    inputs: dict[str, Any] = field(default_factory=dict)
    replan: int | None = None
    state: str | None = None
    """The rotation convention that the harness always uses in `states`."""
    camera_side: int | None = None
    """The side, in pixels, at which the harness renders its pictures."""
    needs: dict[str, Any] = field(default_factory=dict)
    """The settings that the harness assumes unless a server's greeting asks for others."""
    foreign_needs: tuple[str, ...] = ()
    """Settings of other benchmarks, which servers ask for everywhere and the harness drops."""
    rounds_gripper: bool = False
    """Whether the harness turns an action's last number into -1 or 1."""


def _mirrored(camera: str, **options: Any) -> dict[str, Any]:
    # The harnesses turn LIBERO's raw picture by 180°. Ours is upright, which leaves a mirror.
    return {"from": f"images.{camera}", "flip": "horizontal", **options}


PRESETS = {
    "openpi": {
        "libero": Preset(
            {
                "observation/image": _mirrored("agentview", size=224),
                "observation/wrist_image": _mirrored("robot0_eye_in_hand", size=224),
                "observation/state": "states",
                "prompt": "instruction",
            },
            replan=5,
            state="robosuite",
            camera_side=256,
        ),
        "none": Preset(),
    },
    "vla_eval": {
        "libero": Preset(
            {
                # Some servers feed their model every picture, so the wrist's isn't always sent.
                "images": {
                    "agentview": _mirrored("agentview"),
                    "wrist": _mirrored("robot0_eye_in_hand", if_asked="send_wrist_image"),
                },
                "task_description": "instruction",
                "states": {"from": "states", "if_asked": "send_state"},
            },
            camera_side=256,
            needs={"quat_no_antipodal": False},
            foreign_needs=("deterministic_episodes", "max_episode_steps", "success_mode"),
            rounds_gripper=True,
        ),
        "robotwin": Preset(
            {
                "images": {
                    name: f"images.{name}"
                    for name in ("head_camera", "left_camera", "right_camera")
                },
                "task_description": "instruction",
                "joint_state": "states",
            },
            foreign_needs=("send_state", "send_wrist_image"),
        ),
        "none": Preset(),
    },
    "lerobot": {
        "libero": Preset(
            {
                "observation.images.image": _mirrored("agentview"),
                "observation.images.image2": _mirrored("robot0_eye_in_hand"),
                "observation.state": "states",
                "task": "instruction",
            },
            state="robosuite",
            camera_side=256,
        ),
        "none": Preset(),
    },
}
"""The presets by harness and name. One that is made for a backend has that backend's name."""

FOR_ANY_KIND = {
    **{name: each for presets in reversed(PRESETS.values()) for name, each in presets.items()},
    **{
        f"{harness}/{name}": each
        for harness, presets in PRESETS.items()
        for name, each in presets.items()
        if each.inputs
    },
}
"""The presets of a policy that has no harness of its own. A bare name is the first harness's."""


class PresetKeys(Protocol):
    """The keys that choose a policy's inputs, in a study's config or a worker's settings."""

    @property
    def openpi(self) -> str | None: ...
    @property
    def vla_eval(self) -> str | None: ...
    @property
    def kind(self) -> str | None: ...
    @property
    def preset(self) -> str | None: ...
    @property
    def inputs(self) -> dict[str, Any]: ...


def presets_for(keys: PresetKeys) -> dict[str, Preset]:
    if keys.openpi or keys.vla_eval:
        return PRESETS["openpi" if keys.openpi else "vla_eval"]
    return PRESETS.get(keys.kind or "", FOR_ANY_KIND)


def find_preset(keys: PresetKeys) -> Preset:
    """The policy's preset. It is empty for no name, and for a wrong one, which the plan refuses."""
    return presets_for(keys).get(keys.preset or "", Preset())


def inputs_with_preset(keys: PresetKeys) -> list[Input]:
    return read_inputs(find_preset(keys).inputs | keys.inputs)
