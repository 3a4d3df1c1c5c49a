import shutil
from collections import Counter
from pathlib import Path

import pytest

from jostle.errors import JostleError
from jostle.run import shard as supervising
from jostle.run.player import MOST_FAILED_STARTS
from jostle.store.store import Store
from support import gymnasium_envs
from support.faults import (
    CuedStudy,
    is_alive,
    shards_of,
    simulate,
    stored_rows,
    supervise,
    wait_until,
)
from support.stored import flip


def with_faults(*faults):
    return [{"id": "plain", "scene": "reach", "params": {"fault": {"choices": list(faults)}}}]


def outcomes(rows):
    return Counter(row["reason"] or row["status"] for row in rows)


def test_a_segfault_and_a_hang_each_cost_one_episode(tmp_path):
    sets = with_faults("none", "segfault", "hang", "neither")
    study = CuedStudy(tmp_path / "study", sets, seeds=1, episode_timeout_s=3)
    assert len(shards_of(study)) == 1
    assert outcomes(simulate(study)) == {
        "ok": 2,
        "the worker crashed with SIGSEGV (Segmentation fault)": 1,
        "timed out: the worker took longer than `episode_timeout_s`": 1,
    }
    (again,) = shards_of(study)
    assert [again.attempts[episode.id] for episode in again.episodes] == [1, 1]


def test_mujoco_going_unstable_costs_one_episode_and_leaves_no_trace(tmp_path):
    def rows(folder, places):
        scene = {"backend": "gymnasium", "tasks": ["yard:Yard-v0"], "max_steps": 5}
        sets = [{"id": "plain", "scene": "yard", "params": {"crate_x": {"choices": places}}}]
        policies = {"a": {"python": "still:Still"}}
        study = CuedStudy(folder, sets, scenes={"yard": scene}, policies=policies, seeds=1)
        shutil.copy(gymnasium_envs.__file__, folder / "yard.py")
        Path(folder, "still.py").write_text("class Still:\n def act(self, _): return [1, 0]")
        return simulate(study)

    found = rows(tmp_path / "unstable", [0, 1e12, 1])
    (error,) = [row for row in found if row["status"] == "error"]
    assert "MuJoCo's simulation is unstable" in error["reason"]
    assert [row for row in found if row is not error] == rows(tmp_path / "calm", [0, 1])


@pytest.mark.parametrize(("crashes", "valid"), [(1, 4), (MOST_FAILED_STARTS, 0)])
def test_a_crash_at_the_start_costs_one_episode_unless_it_keeps_coming(tmp_path, crashes, valid):
    study = CuedStudy(tmp_path / "study", seeds=5)
    for number in range(crashes):
        study.cue(f"crash-{number}")
    rows = simulate(study)
    assert (len(rows), outcomes(rows)["ok"]) == (5, valid)


def test_what_a_policy_started_dies_with_its_crashed_worker(tmp_path):
    study = CuedStudy(tmp_path / "study", with_faults("segfault"), seeds=1)
    study.cue("helper")
    simulate(study)
    wait_until(lambda: not is_alive(study.helper()), timeout_s=10)


def test_a_shard_that_runs_out_of_time_goes_on_where_it_stopped(tmp_path, monkeypatch):
    study = CuedStudy(tmp_path / "study", seeds=5)
    study.cue("hang-a")
    (shard,) = shards_of(study)

    with monkeypatch.context() as patched:  # The time is up once the third episode hangs.

        def waiting(futures, timeout_s, *when, wait=supervising.wait):
            wait_until(study.is_hanging)
            return wait(futures, timeout_s, *when)

        patched.setattr(supervising, "wait", waiting)
        assert not supervise(study, shard, time_s=0.1)
    assert outcomes(stored_rows(study)) == {"ok": 2}

    assert supervise(study, shard, resumed=True)
    assert outcomes(stored_rows(study)) == {"ok": 5}
    seeds = [begun.seed for begun in study.begun()]
    assert len(seeds) == 6
    assert seeds[2] == seeds[3]


def test_a_policy_edited_after_planning_is_not_stored_under_its_old_identity(tmp_path):
    study = CuedStudy(tmp_path / "study")
    (shard,) = shards_of(study)
    with (study.folder / "toy_policy.py").open("a") as file:
        file.write("Walk.act = lambda self, observation: [0, 0]\n")
    supervise(study, shard)
    assert outcomes(stored_rows(study)) == {
        "toy_policy.py has changed since the plan was made. Run again.": 3
    }


def test_a_job_stops_once_a_later_run_has_taken_over(tmp_path):
    study = CuedStudy(tmp_path / "study")
    (shard,) = shards_of(study)
    with pytest.raises(JostleError, match="A later run has taken over"):
        supervise(study, shard, is_wanted=iter([True, False]).__next__)
    assert len(stored_rows(study)) == 1


def test_only_what_a_damaged_file_held_is_simulated_again(tmp_path):
    study = CuedStudy(tmp_path / "study", seeds=4, shard_episodes=2)
    before = simulate(study)
    flip(Store(study.results).files()[0], 100)
    assert simulate(study) == before
    assert len(study.begun()) == 6
