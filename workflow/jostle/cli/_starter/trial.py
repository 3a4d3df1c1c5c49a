"""A few episodes of a new study, which show whether it runs, how fast and how well."""

import json
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from jostle.episode.readings import RETURN
from jostle.errors import JostleError
from jostle.plan.make import make_plan
from jostle.plan.plan import Episode
from jostle.run.player import Player
from jostle.run.probe import probe_here
from jostle.scenes.capabilities import Capabilities
from jostle.stages.planning import check_here, draft_plan
from jostle.store.layout import Results
from jostle.study.model import refusal
from jostle.study.study import Study

EPISODES = 5
PATIENCE_S = 15
"""After this long, a policy plays no further clean episode."""


@dataclass
class Trial:
    """What the policies did. Of a training run, only the last checkpoint plays."""

    policies: int
    episode_s: float = 0
    """The time that one episode of every policy takes."""
    returns: dict[str, float] = field(default_factory=dict)
    """Each policy's mean, where the scene has a reward."""
    idle_return: float | None = None
    unnoticed: set[str] = field(default_factory=set)
    """The sets whose perturbation missed some policy, as noise in a field that it never reads."""


def probe(study: Study, results: Results) -> Capabilities:
    draft, config = make_plan(study, results), study.config
    offered, faults = probe_here(
        draft.probes, study.folder, results, config.episode_timeout_s, {}, config.start_timeout_s
    )
    if faults or draft.faults:
        raise refusal(faults or draft.faults)
    return next(iter(offered.values()))


def try_out(study: Study, results: Results, offered: Capabilities) -> Trial:
    """Check the study as a run would. Then play its clean episodes, and one of each other set."""
    draft = draft_plan(study, results, use_conda=False)
    check_here(study, draft, results, False, draft.plan.setups)
    trial, episodes = Trial(len(study.config.policies)), list(draft.plan.fixed_episodes())
    groups = {name: [name] for name in study.config.policies}
    for run in study.runs.values():
        groups = {name: each for name, each in groups.items() if name not in run.values()}
        groups[[*run.values()][-1]] = [*run.values()]
    with (
        (results.cache / "trial.log").open("wb") as log,
        closing(Player(draft.plan, study.folder.resolve(), results, log=log)) as player,
    ):
        for policy, stands_for in groups.items():
            own = [episode for episode in episodes if episode.setup.policy == policy]
            clean = list({e.seed: e for e in own if not e.scenario.perturbations}.values())
            played = _play_for_a_while(player, clean)
            pace = player.paces[own[0].setup.names]
            trial.episode_s += len(stands_for) * pace.episode_s(pace.steps / pace.episodes)
            if (mean := _mean_return(played)) is not None:
                trial.returns[policy] = mean
            for episode in (e for e in own if e.scenario.perturbations and not e.seed):
                if player.play(episode)["status"] != "ok":
                    trial.unnoticed.add(episode.cell.set)
        if study.config.scenes[clean[0].setup.scene].success is False:
            idle = np.tile(np.array(offered.idle_action, "<f8"), offered.max_steps).tobytes()
            readings = (player.measure(each, idle)["readings"] for each in clean[: len(played)])
            trial.idle_return = _mean_return(readings)
    return trial


def _play_for_a_while(player: Player, episodes: list[Episode]) -> list[dict[str, object]]:
    """The readings of the first of these episodes."""
    readings, began = [], time.monotonic()
    for episode in episodes:
        outcome = player.play(episode)
        if outcome["status"] == "error":
            raise JostleError(f"policy '{episode.setup.policy}' can't play: {outcome['reason']}")
        readings.append(json.loads(outcome["readings"]))
        if time.monotonic() - began - player.paces[episode.setup.names].start_s > PATIENCE_S:
            break
    return readings


def _mean_return(readings: Iterable[dict[str, object] | None]) -> float | None:
    returns = [(each or {}).get(RETURN) for each in readings]
    numbers = [each for each in returns if isinstance(each, int | float)]
    return fmean(numbers) if len(numbers) == len(returns) else None
