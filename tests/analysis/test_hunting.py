"""The method of a hunt, on planted causes. scripts/benchmark_hunt.py has its rates."""

from itertools import product
from random import Random

import pytest
from scipy.stats import fisher_exact

from jostle.analysis.hunting.confirmation import Claim, Confirmation, fisher_p
from jostle.analysis.hunting.hunt import Hunt
from jostle.analysis.hunting.terms import Axis, Count, Outcome
from support.planted import RUNGS, World, follow, hunt_in, planted, score

PLAIN = [Axis(RUNGS)] * 12
SUCCESS, FAILURE = Outcome.SUCCESS, Outcome.FAILURE


def findings_of(play, axes=PLAIN, episodes=400, **keys):
    hunt = Hunt(axes, episodes, **keys)
    follow(hunt, play)
    return hunt.findings()


def confirmed(findings):
    return [weakness.levels for weakness in findings.weaknesses if weakness.confirmed]


def trials_of(world, episodes, **keys):
    return [t for batch in follow(Hunt(world.axes, episodes, **keys), world.play) for t in batch]


def test_the_exact_test_agrees_with_scipys():
    for ours, theirs in product((0, 3, 10), (2, 9, 20)):
        expected = fisher_exact([[ours, 10 - ours], [theirs, 20 - theirs]], "less").pvalue
        assert float(fisher_p(Count(10, ours), Count(20, theirs))) == pytest.approx(expected)


def test_without_noise_it_finds_each_cause_at_its_mildest_levels_and_in_that_order():
    causes = [{3: 0.65}, {1: 0.25, 7: 0.15}, {7: 0.45, 9: 0.35, 10: 0.75}]
    found = hunt_in(World(PLAIN, causes), 600)
    assert confirmed(found) == [((1, 2), (7, 1)), ((3, 6),), ((7, 4), (9, 3), (10, 7))]
    assert found.withstood == (0, 2, 4, 5, 6, 8, 11)
    assert not found.unresolved
    assert found.episodes < 600
    assert all(trial.fresh for weakness in found.weaknesses for trial in weakness.trials)


def test_it_confirms_nine_in_ten_causes_though_a_tenth_of_the_outcomes_are_flipped():
    worlds = [planted(seed, flipped=0.1, sharing=seed % 2) for seed in range(20)]
    _, sized, false = map(sum, zip(*(score(w, hunt_in(w, 800)) for w in worlds), strict=True))
    assert sized >= 0.9 * 6 * len(worlds)
    assert not false


def test_one_lucky_success_of_the_whole_group_doesnt_clear_a_pair():
    world, luck = World(PLAIN, [{2: 0.5, 5: 0.5}]), set()

    def play(trial):
        is_first = len(trial.levels) == len(PLAIN) and trial.levels not in luck
        luck.add(trial.levels)
        return SUCCESS if is_first else world.play(trial)

    assert confirmed(findings_of(play)) == [((2, 4), (5, 4))]


def test_harms_that_add_up_are_no_weakness_and_give_all_at_once():
    found = hunt_in(World(PLAIN, loads=dict.fromkeys(range(12), 0.19)), 400)
    assert not confirmed(found)
    assert len(found.withstood) == 12
    assert found.all_at_once == pytest.approx(1 / (12 * 0.19), abs=0.15)


def test_a_member_that_isnt_needed_is_confirmed_in_less_than_a_twentieth_of_hunts():
    random, wrong = Random(0), 0
    claims = [Claim(((0, 0), (idle, 0)), crash=False, against=False) for idle in (1, 2, 3)]
    for _ in range(100):
        confirmation = Confirmation(claims, {False: 1000, True: 0})
        for trial in (trial for batch in confirmation.batches() for trial in batch):
            chance = 0.4 if (0, 0) in trial.levels else 1
            confirmation.add(trial, SUCCESS if random.random() < chance else FAILURE)
        wrong += any(confirmation.weakness(claim, None).confirmed for claim in claims)
    assert wrong <= 5


def test_what_fails_only_on_the_searchs_starts_stays_unconfirmed():
    world = World(PLAIN, [{4: 0.5}])
    found = findings_of(lambda trial: SUCCESS if trial.fresh else world.play(trial))
    assert [(w.confirmed, w.fresh) for w in found.weaknesses] == [(False, Count(10, 10))]


@pytest.mark.parametrize(("episodes", "starts"), [(40, None), (150, 20), (500, 50)])
def test_it_keeps_to_its_budget_starts_and_rivals_and_repeats_nothing(episodes, starts):
    trials = trials_of(planted(1, flipped=0.1, rivals=6), episodes, starts=starts)
    assert len(set(trials)) == len(trials) <= episodes
    searched, fresh = ({t.seed for t in trials if t.fresh is kind} for kind in (False, True))
    assert searched.isdisjoint(fresh)
    assert max(searched | fresh) < (starts or 10**6)
    for axes in (dict(trial.levels) for trial in trials):
        assert not any(axis in axes and axis + 1 in axes for axis in range(0, 12, 2))


def test_a_larger_budget_repeats_the_search_of_a_smaller_one():
    world = planted(2, clean=0.9, hard_starts=True)
    small, large = ([t for t in trials_of(world, n) if not t.fresh] for n in (160, 500))
    assert len(small) > 80
    assert large[: len(small)] == small


def test_a_group_of_targets_is_split_only_if_a_part_does_it_alone():
    axes = [Axis(1, parts=(1, 2)), Axis(1), Axis(1), Axis(1, parts=(4, 5)), Axis(1), Axis(1)]
    found = hunt_in(World(axes, [{0: 1}, {2: 1}, {3: 1}]), 300)
    assert sorted(confirmed(found)) == [((2, 0),), ((3, 0),)]


def test_against_another_policy_it_leaves_out_what_breaks_both():
    ours, theirs = World(PLAIN, [{1: 0.5}, {6: 0.5}]), World(PLAIN, [{6: 0.3}])
    found = findings_of(lambda t: (theirs if t.against else ours).play(t), against=True)
    assert confirmed(found) == [((1, 4),)]
    assert found.shared == (((6, 4),),)


def test_a_crash_is_a_finding_and_an_error_or_a_miss_is_no_failure():
    troubles = {2: Outcome.CRASH, 5: Outcome.ERROR, 8: Outcome.MISSED}
    found = findings_of(
        lambda t: next((v for a, v in troubles.items() if a in dict(t.levels)), SUCCESS)
    )
    assert [(w.levels, w.crash, w.confirmed) for w in found.weaknesses] == [(((2, 0),), True, True)]
    assert found.left_out == ((5, Outcome.ERROR), (8, Outcome.MISSED))


def test_a_policy_that_mostly_fails_when_clean_is_given_up_at_once():
    found = hunt_in(World(PLAIN, clean=0.1), 400)
    assert found.fails_when_clean
    assert not found.weaknesses
    assert found.episodes <= 24


def test_a_weakness_says_if_the_budget_ended_before_it_was_sized():
    causes = [{axis: 0.15} for axis in (1, 4, 7, 10)]
    seen = set()
    for episodes in (80, 120, 400):
        for weakness in hunt_in(World(PLAIN, causes), episodes).weaknesses:
            ((_, rung),) = weakness.levels
            assert rung == 1 or not weakness.sized
            seen.add(weakness.sized)
    assert seen == {True, False}
