"""Checking, before any episode, that the servers which are needed can be used."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from typing import Any

from jostle.errors import JostleError
from jostle.plan.launch import policy_settings
from jostle.plan.servers import ServerDemands
from jostle.policies.open import open_client
from jostle.policies.servers.api_key import read_key
from jostle.policies.servers.presets import inputs_with_preset
from jostle.run.probe import Offered
from jostle.study.config import PolicyConfig

GREETING_TIMEOUT_S = 20
IRRELEVANT_NEEDS = {"seed"}


def check_servers(
    servers: Iterable[ServerDemands], offered: Offered, needed: Collection[str]
) -> tuple[list[str], list[str]]:
    """The faults and the warnings. Only the policies in `needed` have their servers asked."""
    faults: list[str] = []
    warnings: list[str] = []
    first: dict[str, ServerDemands] = {}
    for server in servers:
        for (scene, task), capabilities in offered.items():
            if scene in server.states:
                faults += server.faults_on(task, capabilities)
        if server.policy not in needed:
            continue
        warnings += _namesakes(first.setdefault(_request(server.keys), server), server)
        try:
            read_key(server.keys.api_key_env)
        except JostleError as error:
            faults.append(f"{server.where['api_key_env']}: {error}")
            continue
        try:
            if not server.keys.serve:
                unmet = unmet_needs(_greet(server.keys), server.keys, server.states.values())
                warnings += (f"{server.where['url']}: {warning}" for warning in unmet)
        except JostleError as error:
            faults.append(f"{server.where['url']}: {error}")
    return faults, warnings


def _request(keys: PolicyConfig) -> str:
    """The keys by which a server can tell one policy's requests from another's."""
    return repr([keys.openpi, keys.vla_eval, keys.serve, keys.api_key_env, keys.inputs])


def _namesakes(first: ServerDemands, other: ServerDemands) -> Iterator[str]:
    if first.keys.version != other.keys.version:
        yield (
            f"{other.where['url']}: it has the server of '{first.policy}' and another `version`, "
            "so one checkpoint is recorded as both. Unless you mean to compare it with itself, "
            "give each its own server and a new `version`."
        )


def _greet(keys: PolicyConfig) -> dict[str, Any]:
    with closing(open_client(policy_settings(keys, GREETING_TIMEOUT_S, port=None))) as client:
        return client.reach()


def unmet_needs(needs: dict[str, Any], keys: PolicyConfig, states: Iterable[str]) -> Iterator[str]:
    """A vla-eval server names settings for its own harness, and runs on silently without them."""
    sent = [each.keys for each in inputs_with_preset(keys.preset, keys.inputs)]
    for name, value in needs.items():
        if name == "quat_no_antipodal":
            convention = "robosuite" if value else "canonical"
            if set(states) != {convention}:
                yield f"the server expects the scene to have `state: {convention}`."
        elif name == "send_wrist_image":
            if value and sent and sum(keys[0] == "images" for keys in sent) < 2:
                yield "the server expects a wrist picture, as the second of `images` in `inputs`."
        elif name == "send_state":
            if value and sent and not {("state",), ("states",)} & set(sent):
                yield "the server expects `states` in `inputs`."
        elif value and name not in IRRELEVANT_NEEDS:
            yield (
                f"the server asks its harness for {name}={value!r}. Jostle doesn't act on that: "
                "check that the scene's `options` match it."
            )
