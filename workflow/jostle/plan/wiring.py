"""What the plan knows of any policy's wiring: its identity, its faults, and what it needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jostle.errors import options
from jostle.plan.launch import answer_timeout_s
from jostle.plan.plan import Plan
from jostle.policies.wiring import inputs
from jostle.policies.wiring.inputs import Input
from jostle.policies.wiring.presets import find_preset, inputs_with_preset, presets_for
from jostle.policies.wiring.wiring import output_faults
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import PICTURE_PREFIX
from jostle.study.config import PolicyConfig, SceneConfig
from jostle.study.study import Study

WIRING_KEYS = ("preset", "inputs", "keep_fields", "outputs", "replan")
"""The keys that `wiring_identity` stands for."""
UNCHANGED = {"scale": 1, "offset": 0}


@dataclass(frozen=True)
class PolicyDemands:
    """What one policy asks of its scenes. A job checks them once those have been probed."""

    policy: str
    keys: PolicyConfig
    scenes: dict[str, SceneConfig]
    """The scenes that it runs on."""
    where: dict[str, str]
    """The file and line that open a message about its `kind`, `outputs` or `api_key_env`."""
    inputs: list[tuple[dict[str, Any], str]]
    """The rule of each sound input, and the file and line that open a message about it."""
    folder: Path
    """The study's."""
    timeout_s: float
    """How long a server may take over one answer."""

    def faults_on(self, task: str, offered: Capabilities) -> Iterator[str]:
        for rule, where in self.inputs:
            for fault in Input((), rule).faults_on(offered.offers["field"]):
                yield f"{where}: '{task}' {fault}"
        for fault in output_faults(self.keys.outputs, offered.action_size):
            yield f"{self.where['outputs']}: '{task}' {fault}"


def wiring_identity(keys: PolicyConfig) -> dict[str, Any]:
    """The wiring's part of a policy's identity. A preset counts as the keys that it stands for."""
    preset, given = find_preset(keys), inputs_with_preset(keys)
    outputs = {
        name: numbers[0] if isinstance(numbers, list) and len(set(numbers)) == 1 else numbers
        for name, numbers in keys.outputs.items()
    }
    identity = {
        "inputs": inputs.identity(given, is_ordered=not keys.url),
        "keep_fields": keys.keep_fields and bool(given),
        "outputs": {name: each for name, each in outputs.items() if each != UNCHANGED[name]},
        "replan": keys.replan or preset.replan,
        "rounds_gripper": preset.rounds_gripper,
    }
    always = ("inputs", "replan") if keys.url else ()
    return {name: value for name, value in identity.items() if value or name in always}


class DeclaredPolicy:
    """A policy as config.yaml declares it, with the checks of its wiring that need no scene."""

    def __init__(self, study: Study, name: str) -> None:
        self.study = study
        self.name = name
        self.keys = keys = study.config.policies[name]
        self.inputs = inputs_with_preset(keys)
        self.sound = [each for each in self.inputs if not any(each.faults())]
        self.fields = {field for each in self.sound for field in each.fields}
        self.scenes = {
            scene: config
            for scene, config in study.config.scenes.items()
            if name in study.policies(scene) and any(d.keys.scene == scene for d in study.sets)
        }

    def _where(self, *keys: str) -> str:
        return f"{self.study.where('policies', self.name, *keys)}: policy '{self.name}'"

    def _where_input(self, each: Input) -> str:
        if each.keys[0] in self.keys.inputs:
            return f"{self._where('inputs', *each.keys)}: input '{'.'.join(each.keys)}'"
        return f"{self._where('preset')}: preset '{self.keys.preset}'"

    def demands(self) -> PolicyDemands:
        keys = {"kind": self.keys.kind, "outputs": "outputs", "api_key_env": "api_key_env"}
        return PolicyDemands(
            self.name,
            self.keys,
            self.scenes,
            {name: self._where(key) for name, key in keys.items()},
            [(each.rule, self._where_input(each)) for each in self.sound],
            self.study.folder.absolute(),
            answer_timeout_s(self.study.config),
        )

    def faults(self) -> Iterator[str]:
        keys = self.keys
        for each in self.inputs:
            yield from (f"{self._where_input(each)}: {fault}" for fault in each.faults())
            if "if_asked" in each.rule and not keys.vla_eval and each.keys[0] in keys.inputs:
                yield f"{self._where_input(each)}: only vla-eval's servers ask. Remove `if_asked`."
        for key, item in keys.inputs.items() if keys.keep_fields else ():
            if item is None and key not in find_preset(keys).inputs:
                yield (
                    f"{self._where('inputs', key)}: with `keep_fields` it gets every field, so "
                    f"`{key}: null` removes nothing. List the fields that it gets instead."
                )
        if keys.inputs and not (self.inputs or keys.keep_fields):
            yield f"{self._where('inputs')}: `inputs` sends nothing. Give each key a field."
        yield from (f"{self._where('preset')}: {fault}" for fault in self._preset_faults())

    def _preset_faults(self) -> Iterator[str]:
        name, preset = self.keys.preset, find_preset(self.keys)
        if name and name not in (known := presets_for(self.keys)):
            kind = f"`{self.keys.kind}`{' servers' if self.keys.url else ''}"
            yield f"there is no preset '{name}' for {kind}. {options(name, known)}"
        for scene, config in self.scenes.items():
            if preset.state not in (None, config.state) and "states" in self.fields:
                yield (
                    f"the preset '{name}' expects the `{preset.state}` rotation convention, and "
                    f"scene '{scene}' has the `{config.state}` one. Give the scene "
                    f"`state: {preset.state}`."
                )

    def warnings(self, plan: Plan) -> Iterator[str]:
        side = find_preset(self.keys).camera_side
        for scene, config in self.scenes.items() if side else ():
            for name, camera in config.cameras.items():
                if PICTURE_PREFIX + name in self.fields and {camera.width, camera.height} != {side}:
                    yield (
                        f"{self._where('preset')}: the preset's policies were trained on pictures "
                        f"rendered at {side} × {side}, and scene '{scene}' renders '{name}' at "
                        f"{camera.width} × {camera.height}."
                    )
