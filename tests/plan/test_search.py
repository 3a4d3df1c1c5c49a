from jostle.plan.search import searches
from jostle.plan.tally import tally
from jostle.store.store import Stored
from support.faults import outcomes_of
from support.studies import Study, dropping


def search(tmp_path, episodes, stored):
    """Against a policy that fails above a rate of 0.4. Returns the plan, and what it took."""
    study = Study(tmp_path, [dropping({"search": [0, 1], "episodes": episodes})])
    plan = study.draft().plan
    outcomes = outcomes_of(study, plan, stored)
    taken = []
    (chooser,) = searches(plan)
    for (episode,) in chooser.batches(outcomes):
        stored.setdefault(episode.id, Stored("ok", episode.cell.level < 0.4, 0))
        taken.append(episode)
    return outcomes, taken


def test_a_search_closes_in_without_repeating_an_episode_and_a_larger_budget_continues(tmp_path):
    _, short = search(tmp_path, 20, {})
    _, long = search(tmp_path, 40, {})
    assert [e.id for e in long[:20]] == [e.id for e in short]
    assert len({episode.id for episode in long}) == 40
    assert all(abs(episode.cell.level - 0.4) < 0.15 for episode in long[20:])
    assert [episode.seed for episode in short[:3]] == [0, 1, 2]


def test_a_search_is_scheduled_only_from_its_first_missing_episode(tmp_path):
    stored = {}
    outcomes, taken = search(tmp_path, 20, stored)
    assert tally(outcomes.now.plan, outcomes).open_choosers == []
    stored[taken[15].id] = Stored("error", None, 1)
    assert [each.left for each in tally(outcomes.now.plan, outcomes).open_choosers] == [5]
