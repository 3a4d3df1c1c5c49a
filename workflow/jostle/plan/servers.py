"""What the plan knows of a policy behind a server: its identity, its faults, what it needs."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from jostle.plan.plan import Plan
from jostle.plan.wiring import DeclaredPolicy
from jostle.policies.servers import REVISION
from jostle.policies.wiring.inputs import read_inputs
from jostle.policies.wiring.presets import PRESETS
from jostle.study.config import PolicyConfig
from jostle.study.study import Study

PORT = "{port}"


def server_identity(keys: PolicyConfig) -> dict[str, Any]:
    """What a server adds to a policy's identity."""
    return {"protocol": keys.kind, "revision": REVISION}


def serves_each_task(keys: PolicyConfig) -> bool:
    """Whether a policy's `serve` command starts another server for each task."""
    return "{task}" in (keys.serve or "")


class DeclaredServer(DeclaredPolicy):
    """A served policy as config.yaml declares it, with the checks that need no scene."""

    def faults(self) -> Iterator[str]:
        keys = self.keys
        if fault := _url_fault(str(keys.url), bool(keys.serve)):
            yield f"{self._where(keys.kind)}: {fault}"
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
        if keys.chunk_size and keys.openpi:
            yield (
                f"{self._where('chunk_size')}: openpi's servers send their chunks whole, so "
                "`chunk_size` doesn't apply. To use a part of each chunk, set `replan`."
            )
        yield from super().faults()
        for backend in () if keys.inputs and not keys.keep_fields else self._unnamed_presets():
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

    def warnings(self, plan: Plan) -> Iterator[str]:
        yield from self._queue_warnings(plan)
        yield from super().warnings(plan)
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


def declared_policies(study: Study) -> list[DeclaredPolicy]:
    return [
        (DeclaredServer if keys.url else DeclaredPolicy)(study, name)
        for name, keys in study.config.policies.items()
    ]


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
