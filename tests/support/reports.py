"""Runs of any size in seconds: the plan and the stages are real, and the outcomes are made up."""

import json
from contextlib import chdir, closing
from pathlib import Path

import numpy as np

from jostle.archive.origin import Origin
from jostle.files import write_json
from jostle.plan.make import plan_hash
from jostle.run.player import Player
from jostle.stages import aggregate, compare, curves, sensitivity
from jostle.stages.work import Settings, Work, write_order
from jostle.store.runs import ORIGIN, link_latest
from jostle.store.store import Store
from support.studies import REACH, Study, dropping, walker


def made_up_run(study, outcome, fit=False):
    """`outcome(episode, declared, rng)` gives a stored row's columns. Returns the run's folder."""
    plan, rng = study.draft().plan, np.random.default_rng(0)
    rows = {}
    for episode in plan.fixed_episodes():
        declared = [each.stored for each in episode.scenario.perturbations]
        row = {"episode": episode.id, "scenario": episode.scenario.id, "seed": episode.seed}
        row |= {"attempt": 0, "status": "ok", "steps": 12, "loaded": ""}
        row["receipts"] = [receipt(index, item) for index, item in enumerate(declared)]
        rows[episode.id] = row | outcome(episode, declared, rng)
    Store(study.results).add(list(rows.values()))
    run = study.results.runs / plan_hash(plan)
    work = Work(study.results.work / "made-up")
    write_json(work.plan, plan.to_json())
    write_order(work.settings_file, Settings(study.folder, False, False, 60, {}))
    work.finished.touch()
    with chdir(study.folder):
        write_json(run / ORIGIN, Origin.of(plan, Path("config.yaml"), {}).to_json())
        aggregate.main(work.plan, run)
        compare.main(run)
        curves.main(run)
        if fit:
            sensitivity.main(run)
        else:
            write_json(run / "sensitivity" / "index.json", {"format": 1, "fits": []})
    link_latest(study.results, run)
    return run


def simulated_run(study):
    """Really simulated, though without Snakemake and without a report."""
    with closing(Player(study.draft().plan, study.folder, study.results)) as player:
        return made_up_run(study, lambda e, *_: player.play(e))


def receipt(index, declared, **measured):
    rate = declared.get("probability", 1)
    return {
        **{"index": index, "type": declared["type"], "target": "states", "event": "start"},
        **{"specified_step": 0, "fired_step": 0, "checked": 5, "changed": 5, "read": True},
        "exposure": rate if isinstance(rate, float | int) else 0.5,
        **measured,
    }


def large_run(folder, policies=5, tasks=50, seeds=40):
    """Ten conditions: by default, 100,000 episodes. The later policies are the frailer.

    The last one never solves task 7.
    """
    names = [f"checkpoint-{10 * (number + 1)}k" for number in range(policies)]
    noise = {"type": "action_noise", "args": {"std": {"sweep": [0.1, 0.2, 0.4, 0.8]}}}
    drawn = {"type": "observation_noise", "target": "states", "args": {"std": {"uniform": [0, 1]}}}
    study = Study(
        folder,
        [
            dropping({"sweep": [0.1, 0.3, 0.5, 0.7]}, "dropped-state"),
            {"id": "shaky-hands", "scene": "reach", "perturbations": [noise]},
            {"id": "noisy-state", "scene": "reach", "perturbations": [drawn]},
        ],
        scenes={"reach": REACH | {"tasks": [f"toy_envs:Reach{n}-v0" for n in range(tasks)]}},
        policies={name: walker(name) for name in names},
        baseline=names[0],
        seeds=seeds,
    )

    def outcome(episode, declared, rng):
        if declared and rng.random() < 0.004:
            return {"status": "error", "reason": "timed out", "steps": None, "receipts": []}
        draws = [{"std": rng.random()}] if episode.cell.set == "noisy-state" and declared else []
        level = draws[0]["std"] if draws else episode.cell.level or 0
        frailty = 1 + 0.15 * names.index(episode.setup.policy)
        success = rng.random() < 0.95 / (1 + (2 * level * frailty) ** 4)
        success &= (episode.setup.policy, episode.setup.task) != (names[-1], "toy_envs:Reach7-v0")
        return {"success": bool(success), "draws": json.dumps(draws)}

    return made_up_run(study, outcome)


HOSTILE = {
    "baseline": "=1+1",
    "policy": "</script><script>alert(1)</script>",
    "set": '$x$ "><img src=x onerror=alert(2)>',
    "param": "<b>{0}</b>",
    "reason": "=HYPERLINK(1) <script>alert(3)</script> {{ 7 * 7 }}",
}


def hostile_run(folder):
    """Every section has something to say, about names that look like markup or formulas."""
    params = {HOSTILE["param"]: {"range": [0, 1], "steps": 30}}
    study = Study(
        folder,
        [dropping({"sweep": [0.2, 0.6]}, HOSTILE["set"], params=params)],
        policies={HOSTILE[role]: walker(role) for role in ("baseline", "policy")},
        baseline=HOSTILE["baseline"],
        sensitivity={"estimator": "ratio"},
        seeds=1,
    )
    values = {
        id: item.params[HOSTILE["param"]] for id, item in study.draft().plan.scenarios.items()
    }

    def outcome(episode, declared, rng):
        value = values[episode.scenario.id]
        if episode.setup.policy == HOSTILE["baseline"]:
            return {"success": True}
        if value == 0 and episode.cell.level == 0.2:
            return {"status": "error", "reason": HOSTILE["reason"], "receipts": []}
        return {"success": not declared or value < 0.8 - episode.cell.level}

    return made_up_run(study, outcome, fit=True)
