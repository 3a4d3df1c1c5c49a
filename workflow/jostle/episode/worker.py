"""The process that holds a scene and a policy, and answers its supervisor a JSON line at a time."""

import json
import os
import traceback
from base64 import b64decode, b64encode
from dataclasses import asdict
from typing import Any

import numpy as np

from jostle.effects.registry import find_effect
from jostle.episode.child import settle_in
from jostle.episode.hosted import HostedPolicy
from jostle.episode.installed import version
from jostle.episode.leaks import SceneKeeper
from jostle.episode.link import BrokenLinkError, Link
from jostle.episode.loop import run_episode
from jostle.episode.meter import Measuring
from jostle.episode.pace import Stopwatch
from jostle.episode.perturbation import Perturbation
from jostle.episode.probe import probe, try_measures
from jostle.episode.readings import MeterSettings
from jostle.episode.record import plain
from jostle.episode.replay import measure, replay
from jostle.episode.witness import Witness
from jostle.errors import JostleError, describe
from jostle.policies.open import open_policy
from jostle.policies.policy import Policy, PolicySettings
from jostle.scenes.scene import Scene, SceneSettings, Start


class Worker:
    """The requests that a supervisor can make: each public method, and its result the answer."""

    keeper: SceneKeeper
    policy: Policy

    def __init__(self, link: Link | None = None) -> None:
        """`link` leads to the host of a policy that has an interpreter of its own."""
        self._link = link
        self.witness = Witness()

    @property
    def scene(self) -> Scene:
        return self.keeper.scene

    def open_scene(
        self,
        backend: str,
        task: str,
        settings: dict[str, Any],
        versions: dict[str, str | None],
        effects: list[str],
        measuring: dict[str, Any] | None = None,
    ) -> dict[str, str]:
        for name, planned in versions.items():
            if planned is None and (found := version(name)):
                raise JostleError(
                    f"its conda file must pin {name}, whose version is part of each episode's "
                    f"identity. Add `{name}=={found}`."
                )
            if not f"{version(name)}.".replace("+", ".").startswith(
                f"{planned}.".replace("+", ".")
            ):
                raise JostleError(
                    f"the plan was made for {name} {planned}, but the scene's interpreter has "
                    f"{version(name) or 'none'}. Run again."
                )
        if hasattr(self, "scene"):
            self.scene.close()
        for option in settings.get("options", {}).values():  # A simulator may open it natively.
            self.witness.saw_model(option)
        for effect in effects:  # Before a policy's `path` can shadow them.
            find_effect(effect)
        self.keeper = SceneKeeper(backend, task, SceneSettings(**settings))
        with self.witness.looking_away():
            self.measuring = Measuring(MeterSettings(**measuring or {}))
        return dict(self.scene.details)

    def open_policy(self, settings: dict[str, Any]) -> None:
        self.has_played = False
        if hasattr(self, "policy"):
            if self.policy.settings == PolicySettings(**settings):
                return
            self.policy.close()
        given = PolicySettings(**settings)
        self.policy = HostedPolicy(given, self._link) if self._link else open_policy(given)

    def probe(self, params: dict[str, Any], trials: dict[str, Any]) -> Any:
        keeper = self.keeper
        found = probe(keeper.fresh(params), params, trials)
        # A user's constructor may draw a goal that resets keep, and then each worker has its own.
        if found.repeatable and keeper.is_foreign:
            used = keeper.fingerprint(params)
            keeper.rebuild()
            new = keeper.fingerprint(params)
            found.repeatable = bool(used and new and used.behaviour[0] == new.behaviour[0])
            found.leaks = bool(used and new and used.behaviour != new.behaviour)
        try_measures(keeper.fresh(params), params, self.measuring, found)
        return plain(asdict(found))

    def files_read(self) -> list[str]:
        """The files that have been read since the last request that reported them."""
        sightings = (self.witness.report() or {}).get("sightings", ())
        return [each.path for each in sightings if not each.is_pattern]

    def play(
        self,
        start: list[Any],
        perturbations: list[dict[str, Any]],
        wiring: dict[str, Any] | None = None,
    ) -> dict[str, Any]:
        self.policy.rewire(wiring or {})
        declared = [Perturbation(**perturbation) for perturbation in perturbations]
        watch, is_first, self.has_played = Stopwatch(), not self.has_played, True
        begin = Start(*start)
        scene = self.keeper.fresh(begin.params, declared)
        record = run_episode(
            scene, self.policy, begin, declared, watch, self.keeper, self.measuring
        )
        policy = self.policy
        hosts, variables = policy.witnessed() if isinstance(policy, HostedPolicy) else (None, [])
        return {
            **vars(record),
            "pace": vars(watch.pace(self.scene.max_steps, is_first)),
            "greeting": self.policy.greeting,
            "witnessed": [self.witness.report(), hosts],
            "variables": sorted({*self.witness.variables, *variables}),
            "draws": json.dumps(record.draws),
            "readings": record.readings and json.dumps(record.readings, sort_keys=True),
            "receipts": [vars(receipt) for receipt in record.receipts],
            "actions": b64encode(record.actions).decode(),
            "step_digests": b64encode(record.step_digests).decode(),
        }

    def measure(
        self, start: list[Any], perturbations: list[dict[str, Any]], actions: str
    ) -> dict[str, Any]:
        """Replay an episode for its readings, with the digests that show whether they are its."""
        declared = [Perturbation(**perturbation) for perturbation in perturbations]
        begin = Start(*start)
        scene = self.keeper.fresh(begin.params, declared)
        record = measure(scene, begin, declared, b64decode(actions), self.measuring)
        names = ("start_digest", "success", "reason", "readings")
        return {
            **{name: getattr(record, name) for name in names},
            "step_digests": b64encode(record.step_digests).decode(),
        }

    def replay(
        self,
        start: list[Any],
        perturbations: list[dict[str, Any]],
        actions: str,
        wanted: list[str] | None,
        every: int,
        simulator: list[str],
        file: str,
    ) -> dict[str, Any]:
        """Replay an episode. Its fields, too large for an answer, go to `file` in their order."""
        declared = [Perturbation(**perturbation) for perturbation in perturbations]
        begin = Start(*start)
        scene = self.keeper.fresh(begin.params, declared)
        watched = replay(scene, begin, declared, b64decode(actions), wanted, every)
        np.savez(file, *watched.fields.values())
        record = watched.record
        return {
            **{name: getattr(watched, name) for name in ("steps", "in_force", "absent")},
            **{name: getattr(record, name) for name in ("start_digest", "success", "reason")},
            "fields": list(watched.fields),
            "step_digests": b64encode(record.step_digests).decode(),
            "action_size": int(self.scene.action_size),
            "versions": {name: version(name) for name in simulator},
        }

    def close(self) -> None:
        for name in ("policy", "scene"):
            if hasattr(self, name):
                getattr(self, name).close()


def serve(requests_fd: int, answers_fd: int, link_fd: int | None = None) -> None:
    settle_in()
    for fd in (requests_fd, answers_fd):
        os.set_inheritable(fd, False)
    worker, pid = Worker(None if link_fd is None else Link(link_fd)), os.getpid()
    worker.witness.start()
    with os.fdopen(requests_fd, "rb") as requests, os.fdopen(answers_fd, "wb") as answers:
        for line in requests:
            number, name, arguments = json.loads(line)
            try:
                reply = json.dumps({"number": number, "answer": getattr(worker, name)(**arguments)})
            except BrokenLinkError:
                reply = json.dumps({"number": number, "lost_its_host": True})
            except (Exception, SystemExit) as error:
                traceback.print_exc()
                reply = json.dumps({"number": number, "error": describe(error)})
            if os.getpid() != pid:  # The policy or the scene forked, and this is the child.
                os._exit(0)
            answers.write(reply.encode() + b"\n")
            answers.flush()
