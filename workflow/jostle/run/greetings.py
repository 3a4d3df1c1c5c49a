"""Holding a server to its greeting: what it asks for, and what it said to the stored episodes."""

import json
from collections.abc import Iterator
from typing import Any

from jostle.errors import JostleError
from jostle.hashing import canonical_json, content_hash
from jostle.plan.plan import Setup
from jostle.plan.servers import serves_each_task
from jostle.policies.servers.greeting import Greeting, changes, is_ignored, needs_of
from jostle.policies.wiring.presets import find_preset, inputs_with_preset
from jostle.store.store import Store
from jostle.study.config import PolicyConfig, SceneConfig

SEEDS = {"seed", "env_seed"}
"""Settings that a server may ask for in vain: a study's starts come from its own seeds."""
STATE_KEYS = {("state",), ("states",), ("joint_state",)}
MOST_CHANGES = 5
"""How many changed entries a refusal names."""


class Greetings:
    """The greetings that each server's stored episodes met, read from the store as needed."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._met: dict[str, list[Greeting]] = {}

    def check(
        self, greeting: Greeting, setup: Setup, keys: PolicyConfig, scene: SceneConfig
    ) -> None:
        """Refuse a server that has changed under its `version`, or asks for what it won't get."""
        server = _server_id(setup, keys)
        if not self._met.get(server):  # Asked again each time: another job may be storing some.
            self._met[server] = self._stored(server, keys.ignore_greeting)
        for earlier in self._met[server]:
            if changed := changes(earlier, greeting, keys.ignore_greeting):
                raise JostleError(_refusal(changed, keys))
        if unmet := list(unmet_needs(greeting, keys, scene)):
            raise JostleError(" Also, ".join(unmet))

    def record(
        self, greeting: Greeting, setup: Setup, keys: PolicyConfig, scene: SceneConfig
    ) -> str:
        """Check an episode's greeting, hold later ones to it, and return its stored form."""
        self.check(greeting, setup, keys, scene)
        server = _server_id(setup, keys)
        self._met[server] = self._met[server] or [greeting]
        return canonical_json({"server": server, "entries": greeting})

    def _stored(self, server: str, ignored: list[str]) -> list[Greeting]:
        """A server's distinct greetings in the store, without the ignored entries."""
        tables = self.store.tables(["greeting"])
        texts = {text for _, table in tables for text in table["greeting"].unique().to_pylist()}
        stored = (json.loads(text) for text in texts if text)
        met = {
            canonical_json({k: v for k, v in each["entries"].items() if not is_ignored(k, ignored)})
            for each in stored
            if each["server"] == server
        }
        return [json.loads(text) for text in sorted(met)]


def _server_id(setup: Setup, keys: PolicyConfig) -> str:
    """A hash that the episodes of one server share, whatever their scene."""
    identity, task = setup.identity, setup.task if serves_each_task(keys) else None
    return content_hash([identity.policy_keys, identity.policy_files, task])[:16]


def _refusal(changed: dict[str, str], keys: PolicyConfig) -> str:
    paths = list(changed)[:MOST_CHANGES]
    more = f", and {len(changed) - len(paths)} more" if len(changed) > len(paths) else ""
    return (
        f"the server's greeting has changed since it played episodes as version '{keys.version}': "
        f"{'; '.join(changed[path] for path in paths)}{more}. If it is another checkpoint, give it "
        "a new `version`, or start the earlier one again. If the change can't affect its actions, "
        f"add `ignore_greeting: {json.dumps([*keys.ignore_greeting, *paths])}`."
    )


def unmet_needs(greeting: Greeting, keys: PolicyConfig, scene: SceneConfig) -> Iterator[str]:
    """The settings that a vla-eval server asks for in vain. It would act without them, wrongly."""
    preset = find_preset(keys)
    needs = preset.needs | needs_of(greeting) if keys.vla_eval else {}
    for name, value in needs.items():
        if name in {*SEEDS, *preset.foreign_needs}:
            continue
        if is_ignored(f"observation_params.{name}", keys.ignore_greeting):
            continue
        if fault := _unmet_need(name, needs, keys, scene):
            yield (
                f"the server expects {name}={value!r}: {fault}. If it gets that already, or can "
                f"do without, add `ignore_greeting: [{name}]`."
            )


def _unmet_need(
    name: str, needs: dict[str, Any], keys: PolicyConfig, scene: SceneConfig
) -> str | None:
    value, inputs = needs[name], inputs_with_preset(keys)
    sent = [each for each in inputs if each.is_sent(needs)]
    gets_all = keys.keep_fields or not inputs
    if name == "quat_no_antipodal":
        convention = "robosuite" if value else "canonical"
        gets_states = gets_all or any("states" in each.fields for each in sent)
        is_met = scene.state == convention or not gets_states
        return None if is_met else f"give the scene `state: {convention}`"
    if not value or value == (scene.options | {"max_steps": scene.max_steps}).get(name):
        return None
    if name == "send_wrist_image":
        pictures = (
            scene.cameras if gets_all else [each for each in sent if each.keys[0] == "images"]
        )
        return None if len(pictures) > 1 else "send a wrist camera as the second of `images`"
    if name == "send_state":
        is_met = gets_all or any(each.keys in STATE_KEYS for each in sent)
        return None if is_met else "add `states` to `inputs`"
    if name == "absolute_action":
        return "its actions are poses, which Jostle would hand to the scene as they are"
    return "Jostle has no such setting"
