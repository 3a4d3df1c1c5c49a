"""The chooser protocol, through a chooser with wide batches and two policies."""

import pytest

from jostle.errors import JostleError
from jostle.plan.chooser import Chooser
from jostle.plan.shards import Cluster
from jostle.plan.taken import planned_episodes
from support.faults import CuedStudy, cued, shards_of, stored_rows, supervise, tally_of
from support.studies import dropping


class UntilOneFails(Chooser):
    """Both policies on two seeds of each level, until a level has a failure."""

    name, budget, batch_size = "a climb", 4 * 33, 4

    def batches(self, outcomes):
        for cell in self.cells[::8]:
            scenario = cell.scenarios[0].scenario
            batch = [self.plan.episode(cell, scenario, s, p) for s in (0, 1) for p in self.policies]
            yield batch
            if not all(outcomes[episode].success for episode in batch):
                return


@pytest.fixture(autouse=True)
def climbing(monkeypatch):
    def climbs(plan):
        yield UntilOneFails(plan, [cell for cell in plan.cells if cell.is_chosen], ["a", "b"])

    monkeypatch.setattr("jostle.plan.choosers.searches", climbs)


def climb(folder, a={}, b={}):  # noqa: B006
    policies = {"a": cued("a") | a, "b": cued("b", gain=9) | b}
    sets = [dropping({"search": [0, 1]}, clean=False)]
    return CuedStudy(folder, sets, policies=policies, baseline="a")


def test_threads_change_no_choice_and_the_record_is_what_the_planner_follows(tmp_path):
    alone, together = climb(tmp_path / "alone"), climb(tmp_path / "together")
    for study, threads in ((alone, 1), (together, 2)):
        (shard,) = shards_of(study)
        supervise(study, shard, threads=threads)
        assert shard.workers(threads) == threads
        # A thread starts a policy's worker only if one of its episodes falls to that thread.
        assert 2 <= len({begun.worker for begun in study.begun()}) <= 2 * threads
    assert stored_rows(alone) == stored_rows(together)

    plan = together.draft().plan
    counted = tally_of(together)
    recorded = planned_episodes(plan, together.results.work / "test")
    assert [recorded] == counted.taken
    assert (counted.to_simulate, len(counted.reused)) == (0, len(together.begun()))
    assert 4 < len(recorded) <= 20


def test_it_goes_on_from_the_middle_of_a_batch(tmp_path):
    study = climb(tmp_path / "study")
    with pytest.raises(JostleError, match="A later run"):
        supervise(study, *shards_of(study), is_wanted=iter([True] * 6 + [False]).__next__)
    plan = study.draft().plan
    assert len(planned_episodes(plan, study.results.work / "test")) == 8

    supervise(study, *shards_of(study))
    recorded = planned_episodes(plan, study.results.work / "test")
    assert len(study.begun()) == len(recorded) + 1 == len(stored_rows(study)) + 1


def test_its_job_gets_the_resources_of_all_its_policies(tmp_path):
    a = {"resources": {"mem_mb": 1000, "runtime": 10}, "workers": 3}
    study = climb(tmp_path / "study", a, {"resources": {"mem_mb": 500, "runtime": 30, "gpu": 1}})
    (shard,) = shards_of(study)
    assert [shard.threads(2, None), shard.threads(16, None), shard.threads(50, Cluster())] == [
        2,
        3,
        3,
    ]
    assert shard.resources(3) == {"mem_mb": 4500, "runtime": 30, "gpu": 1}

    for name, partition in (("a", "short"), ("b", "gpu")):
        study.config["policies"][name]["resources"] = {"slurm_partition": partition}
    with pytest.raises(JostleError, match="short for 'a' and gpu for 'b', but they run in one job"):
        shards_of(study)[0].resources()
