import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jostle.cli.main import main
from jostle.files import write_json
from jostle.plan.make import plan_hash
from jostle.store.runs import link_latest
from jostle.store.store import Store
from support.stored import journal_of, row, snapshot
from support.studies import Study


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Runs with 6, 4 and 2 seeds, in that order. One file holds all six episodes."""
    study = Study(tmp_path, seeds=6)
    monkeypatch.chdir(tmp_path)
    episodes = study.draft().plan.fixed_episodes()
    Store(study.results).add([row(e.seed) | {"episode": e.id} for e in episodes])
    Store(study.results).add([row(99)])
    for age, seeds in enumerate((6, 4, 2)):
        study.config["seeds"] = seeds
        run = study.results.runs / plan_hash(plan := study.draft().plan)
        write_json(run / "plan.json", plan.to_json())
        ids = [episode.id for episode in plan.fixed_episodes()]
        pq.write_table(pa.table({"episode": ids}), run / "episodes.parquet")
        os.utime(run, (age, age))
        link_latest(study.results, run)
    return study


def seeds(study):
    store = Store(study.results)
    return sorted(store.read(store.index())["seed"].to_pylist())


def test_it_says_first_what_it_would_delete(study, capsys):
    before = snapshot(study.results.root)
    assert main(["prune"]) == 0
    printed = capsys.readouterr().out
    assert "would delete" in printed
    assert "5 episodes that no kept run uses" in printed
    assert printed.count("results/runs/") == 3
    assert snapshot(study.results.root).items() >= before.items()


@pytest.mark.parametrize(("keep", "left"), [(1, 2), (2, 4), (9, 6)])
def test_it_frees_only_what_no_kept_run_uses(study, capsys, keep, left):
    assert main(["prune", "--keep", str(keep), "--yes"]) == 0
    assert seeds(study) == list(range(left))
    assert len(list(study.results.runs.iterdir())) == min(keep, 3)
    assert study.results.latest.exists()
    assert main(["prune", "--keep", str(keep)]) == 0
    assert "nothing to delete" in capsys.readouterr().out


def test_an_unfinished_runs_episodes_are_kept(study):
    study.config["seeds"] = 7
    plan = study.draft().plan
    write_json(study.results.work / "killed" / "plan.json", plan.to_json())
    journal_of(study.results, [row(6) | {"episode": list(plan.fixed_episodes())[6].id}])
    study.results.latest.unlink()
    assert main(["prune", "--yes"]) == 0
    assert seeds(study) == list(range(7))


def test_a_store_that_no_run_has_used_is_left_alone(tmp_path, monkeypatch):
    study = Study(tmp_path)
    monkeypatch.chdir(tmp_path)
    Store(study.results).add([row(0)])
    assert main(["prune", "--yes"]) == 2
    assert seeds(study) == [0]
