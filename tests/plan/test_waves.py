"""`seeds: {up_to: N}`, from the YAML to the verdict."""

import json
from pathlib import Path

import pytest

from jostle.analysis.compare import compare
from jostle.errors import JostleError
from jostle.plan.choosers import choosers
from jostle.plan.loaded import Surroundings
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Plan
from jostle.plan.size import describe_power
from jostle.plan.taken import planned_episodes
from jostle.plan.tally import tally
from jostle.stages.tables import episodes_table, read_outcomes
from jostle.store.layout import Results
from jostle.store.store import Store, Stored
from support.faults import outcomes_of, shards_of, stored_rows, supervise
from support.studies import REACH, Study, dropping, walker

POLICIES = {"old": walker("old"), "new": walker("new", gain=0)}
PLAIN = {"id": "plain", "scene": "reach"}


def study_of(folder, sets=None, **config):
    defaults = {"policies": POLICIES, "baseline": "old", "seeds": {"up_to": 40}}
    return Study(folder, sets, **defaults | config)


def followed(plan, succeeds, trajectory=lambda episode: episode.id):
    """The episodes that the waves take, given a rule for their outcomes."""
    outcomes, taken = Outcomes({}, Surroundings(plan, Path(), Results())), []
    for batch in choosers(plan)[0].batches(outcomes):
        taken += batch
        for e in batch:
            outcomes.add(e, Stored("ok", succeeds(e), 0, trajectory_digest=trajectory(e)))
    return taken


def only_old(episode):
    return episode.setup.policy == "old"


def test_equal_policies_run_every_episode_that_fixed_seeds_would(tmp_path):
    sets = [dropping({"sweep": [0.1, 0.2]}), dropping(0.3, "few", seeds={"up_to": 13})]
    plan = study_of(tmp_path / "waves", sets).draft().plan
    sets[1]["seeds"] = 13
    fixed = study_of(tmp_path / "fixed", sets, seeds=40).draft().plan
    assert not list(plan.fixed_episodes())
    taken = followed(Plan.from_json(plan.to_json()), lambda episode: True)
    assert sorted(e.entry for e in taken) == sorted(e.entry for e in fixed.fixed_episodes())
    assert choosers(plan)[0].budget == len({episode.id for episode in taken}) == 2 * (120 + 13)


def test_it_stops_at_the_first_wave_that_decides_every_candidate(tmp_path):
    # Flipping 8 signs gives a mid-p of 0.0039, which is enough at the second look of 10.
    assert len(followed(study_of(tmp_path / "two").draft().plan, only_old)) == 2 * 8
    three = study_of(tmp_path / "three", policies=POLICIES | {"same": walker("same")}).draft().plan
    assert len(followed(three, lambda episode: episode.setup.policy != "new")) == 3 * 40


def test_a_margin_stops_equal_policies(tmp_path):
    plan = study_of(tmp_path / "study", compare={"margin": 0.2}).draft().plan
    assert 8 < len(followed(plan, lambda episode: True)) / 2 < 40


def test_repeats_decide_nothing(tmp_path):
    plan = study_of(tmp_path / "study").draft().plan
    assert len(followed(plan, only_old, lambda e: f"{e.setup.policy}{e.seed % 3}")) == 2 * 40


def test_fixed_seeds_run_first_and_a_search_keeps_its_own_budget(tmp_path):
    search = dropping({"search": [0, 1], "episodes": 7}, "hunt", clean=False)
    sets = [PLAIN, dropping(0.5, seeds=25, clean=False), search]
    waves, *searches = choosers(study_of(tmp_path / "study", sets).draft().plan)
    assert waves.batch_size == 2 * (4 + 25)
    assert [each.budget for each in searches] == [7, 7]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"seeds": {"upto": 9}}, "Did you mean 'up_to'"),
        ({"seeds": {"up_to": 1}}, "seeds.up_to: must be greater than or equal to 2"),
        ({"seeds": 0}, r"^[^\n]*seeds: must be greater than or equal to 1.$"),
        ({"policies": {"old": walker("old")}}, "there is none to compare"),
        ({"compare": {"unit": "scenario"}}, "Remove `unit`"),
        ({"scenes": {"reach": REACH, "b": REACH | {"resources": {"gpu": 1}}}}, "`resources`"),
    ],
)
def test_what_cannot_stop_early_is_refused(tmp_path, config, message):
    sets = [{"id": name, "scene": name} for name in config.get("scenes", ["reach"])]
    with pytest.raises(JostleError, match=message):
        raise JostleError("\n".join(study_of(tmp_path / "study", sets, **config).draft().faults))


@pytest.mark.slow
def test_threads_change_nothing_over_two_scenes_and_compare_agrees(tmp_path):
    scenes = {"reach": REACH, "slow": REACH | {"max_steps": 21}}
    sets = [PLAIN, {"id": "slow", "scene": "slow", "seeds": 2}]
    alone, together = (study_of(tmp_path / name, sets, scenes=scenes) for name in "ab")
    for study, threads in ((alone, 1), (together, 2)):
        supervise(study, *shards_of(study), threads=threads)
    assert stored_rows(alone) == stored_rows(together)
    plan, store = together.draft().plan, Store(together.results)
    outcomes = outcomes_of(together, plan)
    assert tally(plan, outcomes).to_simulate == 0
    episodes = planned_episodes(plan, together.results.work / "test")
    rows = read_outcomes(store, outcomes, episodes)
    table = episodes_table(plan, episodes, rows, list(map(outcomes.measured, episodes)))
    document = compare(table, baseline="old").to_json()
    assert document["early_stopping"]["decided"]
    assert len(episodes) == 2 * (2 + 4 * document["early_stopping"]["wave"]) < 40


def test_plan_says_the_smallest_drop(tmp_path):
    def said(sets=None, **config):
        return describe_power(study_of(tmp_path / "study", sets, **config).draft().plan)

    assert said(seeds=215).endswith("4 times in 5 is about 10 points overall.")
    assert said(seeds={"up_to": 239}).endswith("about 10 points overall.")
    assert said([PLAIN, dropping({"search": [0, 1]})], seeds=215) == said(seeds=215)
    assert "too small" in said(seeds=5)
    assert "in one condition alone" in said([dropping(0.5)], seeds=50)
    assert said(seeds=9, policies={"old": walker("old")}) is None


@pytest.mark.slow
def test_a_run_stops_early_and_a_rerun_simulates_nothing(tmp_path):
    study = study_of(tmp_path / "study")
    assert "Up to 80 episodes to simulate" in study.jostle("plan")
    printed = study.jostle("run", "--cores", 2)
    assert "Simulated 16 episodes" in printed
    assert "Stopped early, after wave 2 of 10" in (study.results.latest / "report.html").read_text()
    study.jostle("compare", "--json", "again.json", code=1)
    written = [study.folder / "again.json", study.results.latest / "compare.json"]
    assert len({json.dumps(json.loads(path.read_text())) for path in written}) == 1
    study.jostle("run", "--cores", 1)
    assert study.simulated() == []
    study.jostle("archive", "study.tar.gz")
    study.jostle("verify", "study.tar.gz")
    study.config["seeds"] = 10
    assert "4 episodes to simulate, and 16 to reuse" in study.jostle("plan")
