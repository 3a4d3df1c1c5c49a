"""Checking, before any episode, that policies fit their scenes, and that servers can be used."""

import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import closing

from jostle.errors import JostleError
from jostle.plan.checkpoints import misfits
from jostle.plan.launch import policy_settings
from jostle.plan.plan import Setup
from jostle.plan.wiring import PolicyDemands
from jostle.policies.open import open_client
from jostle.policies.servers.api_key import read_key
from jostle.policies.servers.greeting import Greeting
from jostle.run.greetings import Greetings
from jostle.run.probe import Offered
from jostle.store.store import Store
from jostle.study.config import PolicyConfig

PATIENCE_S = 10
"""How long a server may keep its greeting before the user is told of the wait."""


def check_policies(
    policies: Collection[PolicyDemands], offered: Offered, needed: Collection[Setup], store: Store
) -> tuple[list[str], list[str]]:
    """The faults and the warnings. Only the `needed` setups' servers and checkpoints are read."""
    faults: list[str] = []
    warnings: list[str] = []
    first: dict[str, PolicyDemands] = {}
    playing = {(setup.scene, setup.task, setup.policy) for setup in needed}
    for policy in policies:
        for (scene, task), capabilities in offered.items():
            if scene in policy.scenes:
                faults += (own := list(policy.faults_on(task, capabilities)))
                if policy.keys.checkpoint and not own and (scene, task, policy.policy) in playing:
                    found = misfits(policy.keys, policy.folder, task, capabilities)
                    faults += (f"{policy.where['kind']}: {fault}" for fault in found)
    for server in (policy for policy in policies if policy.keys.url):
        setups = {
            (setup.scene, setup.identity.policy_files): setup
            for setup in needed
            if setup.policy == server.policy
        }
        if not setups:
            continue
        warnings += _namesakes(first.setdefault(_request(server.keys), server), server)
        try:
            read_key(server.keys.api_key_env)
        except JostleError as error:
            faults.append(f"{server.where['api_key_env']}: {error}")
            continue
        try:
            if not server.keys.serve:  # A job checks the server that it starts.
                greeting, greetings = _greet(server), Greetings(store)
                for setup in setups.values():
                    greetings.check(greeting, setup, server.keys, server.scenes[setup.scene])
        except JostleError as error:
            faults.append(f"{server.where['kind']}: {error}")
    return faults, warnings


def _request(keys: PolicyConfig) -> str:
    """The keys by which a server can tell one policy's requests from another's."""
    return repr([keys.openpi, keys.vla_eval, keys.serve, keys.api_key_env, keys.inputs])


def _namesakes(first: PolicyDemands, other: PolicyDemands) -> Iterator[str]:
    if first.keys.version != other.keys.version:
        yield (
            f"{other.where['kind']}: it has the server of '{first.policy}' and another `version`, "
            "so one checkpoint is recorded as both. Unless you mean to compare it with itself, "
            "give each its own server and a new `version`."
        )


def _greet(server: PolicyDemands) -> Greeting:
    """Wait for a greeting as long as for an action: openpi's server is silent while it infers."""
    hint = " If it is vla-eval's, use `vla_eval`." if server.keys.openpi else ""
    note = (
        f"Waiting up to {server.timeout_s:g} s for the server of '{server.policy}', "
        f"which may be busy.{hint}"
    )
    timer = threading.Timer(PATIENCE_S, lambda: print(note, file=sys.stderr))
    timer.start()
    try:
        with closing(open_client(policy_settings(server.keys, server.timeout_s, None))) as client:
            return client.reach()
    finally:
        timer.cancel()
