"""What the plan knows of a policy behind a server: its identity, its faults, what it needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from jostle.errors import options
from jostle.plan.launch import answer_timeout_s
from jostle.plan.plan import Plan
from jostle.policies.servers import REVISION, inputs
from jostle.policies.servers.inputs import Input, read_inputs
from jostle.policies.servers.presets import PRESETS, find_preset, inputs_with_preset, protocol_of
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import PICTURE_PREFIX
from jostle.study.config import PolicyConfig, SceneConfig
from jostle.study.study import Study

PORT = "{port}"


@dataclass(frozen=True)
class ServerDemands:
    """What one served policy asks of its scenes. A job checks them once those have been probed."""

    policy: str
    keys: PolicyConfig
    scenes: dict[str, SceneConfig]
    """The scenes that it runs on."""
    where: dict[str, str]
    """The file and line that open a message about its `url` or its `api_key_env`."""
    inputs: list[tuple[dict[str, Any], str]]
    """The rule of each sound input, and the file and line that open a message about it."""
    timeout_s: float
    """How long the server may take over one answer."""

    def faults_on(self, task: str, offered: Capabilities) -> Iterator[str]:
        for rule, where in self.inputs:
            for fault in Input((), rule).faults_on(offered.offers["field"]):
                yield f"{where}: '{task}' {fault}"


def server_identity(keys: PolicyConfig) -> dict[str, Any]:
    """What a server adds to a policy's identity. A preset counts as the keys that it stands for."""
    preset = find_preset(keys)
    return {
        "protocol": protocol_of(keys),
        "revision": REVISION,
        "inputs": inputs.identity(inputs_with_preset(keys)),
        "replan": keys.replan or preset.replan,
    } | ({"rounds_gripper": True} if preset.rounds_gripper else {})


def serves_each_task(keys: PolicyConfig) -> bool:
    """Whether a policy's `serve` command starts another server for each task."""
    return "{task}" in (keys.serve or "")


class DeclaredServer:
    """A served policy as config.yaml declares it, with the checks that need no scene."""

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

    def demands(self) -> ServerDemands:
        return ServerDemands(
            self.name,
            self.keys,
            self.scenes,
            {"url": self._where(protocol_of(self.keys)), "api_key_env": self._where("api_key_env")},
            [(each.rule, self._where_input(each)) for each in self.sound],
            answer_timeout_s(self.study.config),
        )

    def faults(self) -> Iterator[str]:
        keys = self.keys
        if fault := _url_fault(str(keys.url), bool(keys.serve)):
            yield f"{self._where(protocol_of(keys))}: {fault}"
        if keys.serve and PORT not in keys.serve:
            yield (
                f"{self._where('serve')}: `serve` must tell the server to listen on {PORT}, as in "
                f"`--port {PORT}`. On a fixed port, one job could reach another's server."
            )
        if keys.api_key_env and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", keys.api_key_env):
            yield (
                f"{self._where('api_key_env')}: `api_key_env` takes the name of an environment "
                "variable, such as POLICY_KEY: no `$`, and never the key itself."
            )
        for each in self.inputs:
            yield from (f"{self._where_input(each)}: {fault}" for fault in each.faults())
            if "if_asked" in each.rule and keys.openpi:
                yield f"{self._where_input(each)}: only vla-eval's servers ask. Remove `if_asked`."
        if keys.chunk_size and keys.openpi:
            yield (
                f"{self._where('chunk_size')}: openpi's servers send their chunks whole, so "
                "`chunk_size` doesn't apply. To use a part of each chunk, set `replan`."
            )
        if keys.inputs and not self.inputs:
            yield f"{self._where('inputs')}: `inputs` sends nothing. Give each key a field."
        yield from (f"{self._where('preset')}: {fault}" for fault in self._preset_faults())
        for backend in () if keys.inputs else self._unnamed_presets():
            yield (
                f"{self._where()}: vla-eval's servers expect what its own harness sends on "
                f"{backend}, and score wrongly without a word on anything else. Add "
                f"`preset: {backend}`. To send every field as it is, add `preset: none`."
            )

    def _unnamed_presets(self) -> list[str]:
        """The presets that are made for its scenes, if it names none.

        An openpi server needs no such check: it raises an exception for a missing key.
        """
        if self.keys.preset or self.keys.openpi:
            return []
        return sorted({each.backend for each in self.scenes.values()} & PRESETS["vla_eval"].keys())

    def _preset_faults(self) -> Iterator[str]:
        name, preset = self.keys.preset, find_preset(self.keys)
        if name and name not in (known := PRESETS[protocol := protocol_of(self.keys)]):
            yield f"there is no preset '{name}' for `{protocol}` servers. {options(name, known)}"
        for scene, config in self.scenes.items():
            if preset.state not in (None, config.state) and "states" in self.fields:
                yield (
                    f"the preset '{name}' expects the `{preset.state}` rotation convention, and "
                    f"scene '{scene}' has the `{config.state}` one. Give the scene "
                    f"`state: {preset.state}`."
                )

    def warnings(self, plan: Plan) -> Iterator[str]:
        yield from self._queue_warnings(plan)
        yield from self._size_warnings()
        for backend in self._unnamed_presets():
            yield from self._departures(backend)

    def _departures(self, backend: str) -> Iterator[str]:
        """A warning for each input that vla-eval's harness names or turns in another way."""
        for theirs in read_inputs(PRESETS["vla_eval"][backend].inputs):
            ours = [each for each in self.sound if each.fields == theirs.fields]
            flip = theirs.rule.get("flip")
            if ours and (theirs.keys, flip) not in [(o.keys, o.rule.get("flip")) for o in ours]:
                yield (
                    f"{self._where_input(ours[0])}: vla-eval's harness sends '{theirs.fields[0]}' "
                    f"as `{'.'.join(theirs.keys)}`{f', with `flip: {flip}`' if flip else ''}. Use "
                    f"`preset: {backend}`, or `preset: none` if the server expects it your way."
                )

    def _queue_warnings(self, plan: Plan) -> Iterator[str]:
        if self.keys.openpi or self.keys.chunk_size:
            return
        cells = (cell for cell in plan.cells if cell.scene in self.scenes)
        ids = {seeds.scenario for cell in cells for seeds in cell.scenarios}
        if any(plan.scenarios[id].may_change_observations for id in ids):
            yield (
                f"{self._where()}: most vla-eval servers queue their actions, and ignore the "
                "observations in between, which receipts then count as seen. Set `chunk_size` to "
                "the server's own, or to 1 if it has no queue."
            )

    def _size_warnings(self) -> Iterator[str]:
        side = find_preset(self.keys).camera_side
        for scene, config in self.scenes.items() if side else ():
            for name, camera in config.cameras.items():
                if PICTURE_PREFIX + name in self.fields and {camera.width, camera.height} != {side}:
                    yield (
                        f"{self._where('preset')}: the preset's policies were trained on pictures "
                        f"rendered at {side} × {side}, and scene '{scene}' renders '{name}' at "
                        f"{camera.width} × {camera.height}."
                    )


def declared_servers(study: Study) -> list[DeclaredServer]:
    return [DeclaredServer(study, name) for name, keys in study.config.policies.items() if keys.url]


def _url_fault(url: str, served: bool) -> str | None:
    """What is wrong with a server's URL, without quoting it: it may hold a password."""
    example = f'"ws://localhost:{PORT if served else 8000}"'
    try:
        parts = urlsplit(url.replace(PORT, "1"))
        is_sound = parts.scheme in ("ws", "wss") and parts.hostname and parts.port != 0
        str(parts.hostname).encode("idna")
    except ValueError:
        is_sound = False
    if not is_sound or re.search(r"[\s#]", url):
        return f"a server's URL starts with ws:// or wss://, as in {example}."
    if "@" in parts.netloc:
        return "the URL is stored with the results, so it can't hold a password. Use `api_key_env`."
    if served and not re.fullmatch(rf"[^/]+//[^/]+:{re.escape(PORT)}([/?].*)?", url):
        return f"with `serve`, the URL's port is {PORT}, as in {example}."
    if PORT in url and not served:
        return f"{PORT} is the port of a server that `serve` starts. Add `serve`, or name the port."
    return None
