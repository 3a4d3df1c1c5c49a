"""What the plan knows of a policy behind a server: its identity, its faults, what it needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from jostle.errors import options
from jostle.policies.servers import REVISION, inputs
from jostle.policies.servers.inputs import Input
from jostle.policies.servers.presets import PRESETS, find_preset, inputs_with_preset
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import PICTURE_PREFIX
from jostle.study.config import PolicyConfig
from jostle.study.study import Study

PORT = "{port}"


@dataclass(frozen=True)
class ServerDemands:
    """What one served policy asks of its scenes. A job checks them once those have been probed."""

    policy: str
    keys: PolicyConfig
    states: dict[str, str]
    """The rotation convention of each scene that it runs on."""
    where: dict[str, str]
    """The file and line that open a message about its `url` or its `api_key_env`."""
    inputs: list[tuple[dict[str, Any], str]]
    """The rule of each sound input, and the file and line that open a message about it."""

    def faults_on(self, task: str, offered: Capabilities) -> Iterator[str]:
        for rule, where in self.inputs:
            for fault in Input((), rule).faults_on(offered.offers["field"]):
                yield f"{where}: '{task}' {fault}"


def server_identity(keys: PolicyConfig) -> dict[str, Any]:
    """What a server adds to a policy's identity. A preset counts as the keys that it stands for."""
    return {
        "protocol": _protocol(keys),
        "revision": REVISION,
        "inputs": inputs.identity(inputs_with_preset(keys.preset, keys.inputs)),
        "replan": keys.replan or find_preset(keys.preset).replan,
    }


def serves_each_task(keys: PolicyConfig) -> bool:
    """Whether a policy's `serve` command starts another server for each task."""
    return "{task}" in (keys.serve or "")


def _protocol(keys: PolicyConfig) -> str:
    return "openpi" if keys.openpi else "vla_eval"


class DeclaredServer:
    """A served policy as config.yaml declares it, with the checks that need no scene."""

    def __init__(self, study: Study, name: str) -> None:
        self.study = study
        self.name = name
        self.keys = keys = study.config.policies[name]
        self.inputs = inputs_with_preset(keys.preset, keys.inputs)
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
            {scene: config.state for scene, config in self.scenes.items()},
            {"url": self._where(_protocol(self.keys)), "api_key_env": self._where("api_key_env")},
            [(each.rule, self._where_input(each)) for each in self.sound],
        )

    def faults(self) -> Iterator[str]:
        keys = self.keys
        if fault := _url_fault(str(keys.url), bool(keys.serve)):
            yield f"{self._where(_protocol(keys))}: {fault}"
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
        if keys.inputs and not self.inputs:
            yield f"{self._where('inputs')}: `inputs` sends nothing. Give each key a field."
        yield from (f"{self._where('preset')}: {fault}" for fault in self._preset_faults())

    def _preset_faults(self) -> Iterator[str]:
        name, preset = self.keys.preset, find_preset(self.keys.preset)
        if name and name not in PRESETS:
            yield f"there is no preset '{name}'. {options(name, PRESETS)}"
        elif name and preset.protocol != _protocol(self.keys):
            yield f"the preset '{name}' is for `{preset.protocol}` servers. Use `inputs` instead."
        for scene, config in self.scenes.items():
            if preset.state not in (None, config.state) and "states" in self.fields:
                yield (
                    f"the preset '{name}' expects the `{preset.state}` rotation convention, and "
                    f"scene '{scene}' has the `{config.state}` one. Give the scene "
                    f"`state: {preset.state}`."
                )

    def warnings(self) -> Iterator[str]:
        side = find_preset(self.keys.preset).camera_side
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
