"""The estimate of `jostle plan`, from paces that are planted or timed on a clock of the test's."""

import pytest

from jostle.cli._estimate import describe_time
from jostle.episode import pace as pace_module
from jostle.episode.loop import run_episode
from jostle.episode.pace import Pace, Stopwatch
from jostle.plan.tally import tally
from jostle.plan.timings import add_timing
from jostle.policies.policy import Policy, PolicySettings
from jostle.scenes import Start
from support.faults import outcomes_of, shards_of
from support.servers.plane import plane
from support.studies import REACH, Study, walker

ONE_STEP = Pace(2, 0, 2, 0, 2, 0.2, 2, cut_short=2, cut_steps=2, starts=1)
"""Two episodes under `max_steps: 1`, at 0.1 s a call."""


def estimate(study, cores=1):
    draft = study.draft()
    return describe_time(
        draft, tally(draft.plan, outcomes_of(study, draft.plan, {})), study.results, cores
    )


def timed(study, pace, workers=1):
    plan = study.draft().plan
    for setup in plan.setups:
        add_timing(plan, setup, study.results, pace, workers)
    return study


def test_a_stopwatch_tells_resets_calls_steps_and_warming_up_apart(monkeypatch):
    now = [0]
    monkeypatch.setattr(pace_module.time, "perf_counter", lambda: now[0])

    def taking(method, *seconds):
        pending = list(seconds)

        def slow(*arguments):
            now[0] += pending.pop(0) if len(pending) > 1 else pending[0]
            return method(*arguments)

        return slow

    class Chunks(Policy):
        act = taking(lambda *_: [[0, 0]] * 50, 1000, 100)

    scene, watch = plane(), Stopwatch()
    scene.reset, scene.step = taking(scene.reset, 7), taking(scene.step, 1)
    run_episode(scene, Chunks(PolicySettings(replan=8)), Start(0, 0, {}), [], watch)
    pace = watch.pace(scene.max_steps, is_first=True)
    assert (pace.steps, pace.calls, pace.cut_short, pace.start_s) == (20, 3, 1, 900)
    assert pace.episode_s(800) == 7 + 800 + 100 * 100


def test_a_timing_is_scaled_by_the_step_limit(tmp_path):
    study = Study(tmp_path, scenes={"reach": REACH | {"max_steps": 1}}, seeds=10)
    assert "No estimate of time: policy 'a' hasn't been timed" in estimate(study)
    timed(study, ONE_STEP).config["scenes"]["reach"]["max_steps"] = 1000
    assert estimate(study) == "About 17 min on 1 core, going by timed steps and calls."
    assert estimate(study, cores=5).startswith("About 3 min on 5 cores")
    study.config["policies"]["a"]["workers"] = 2
    assert estimate(timed(study, ONE_STEP), cores=5).startswith("About 8 min")


def test_the_range_runs_from_the_timed_lengths_to_the_step_limit(tmp_path):
    short, long = Pace(1, 0, 2, 2, 2, 0, 2), Pace(1, 0, 8, 8, 8, 0, 8)
    text = estimate(timed(timed(Study(tmp_path, seeds=4), short), long))
    assert text.startswith("About 20 s on 1 core")
    assert "up to 80 s if every episode runs to its step limit" in text


@pytest.mark.parametrize(
    "change",
    [
        lambda study: study.config["policies"].update(a=walker("another")),
        lambda study: study.config["policies"]["a"].update(replan=1),
        lambda study: study.config["policies"]["a"].update(resources={"gpu": 1}),
        lambda study: study.config["scenes"]["reach"].update(options={"size": 2}),
        lambda study: (study.folder / "toy_policy.py").write_text("class Walk: ..."),
    ],
)
def test_a_timing_made_under_other_conditions_is_not_used(tmp_path, change):
    study = timed(Study(tmp_path), ONE_STEP)
    assert estimate(study).startswith("About")
    change(study)
    assert "hasn't been timed" in estimate(study)


@pytest.mark.slow
def test_a_real_run_times_its_policy(tmp_path):
    study = Study(tmp_path, seeds=1)
    study.jostle("run", "--cores=1", "--until=aggregate_receipts")
    assert estimate(study).startswith("About")


def test_the_tasks_of_a_served_policy_share_a_job_unless_its_command_names_them(tmp_path):
    def tasks_by_job(serve):
        policy = {"openpi": "ws://127.0.0.1:{port}", "version": "v1", "serve": serve, "workers": 2}
        scene = {"backend": "gymnasium", "tasks": ["Pendulum-v1", "MountainCarContinuous-v0"]}
        study = Study(tmp_path, scenes={"reach": scene}, policies={"a": policy}, seeds=2)
        return [[each.setup.task[0] for each in shard.episodes] for shard in shards_of(study, 2)]

    assert tasks_by_job("run {port}") == [["M", "M", "P", "P"]]
    assert sorted(tasks_by_job("run {port} {task}")) == [["M", "M"], ["P", "P"]]
