import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, ndtr

from jostle.analysis.sensitivity.synthetic import PROBLEMS
from jostle.errors import JostleError
from support.sweeps import analysed, entry, flagged, from_flat, gate, make_rows, masses, threshold

N = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def warned(document, text):
    return any(text in warning for warning in document["warnings"])


def planted(kind, count=N, seed=0):
    return [row for _, row in PROBLEMS[kind].rows(count, seed)]


def test_the_planted_truth_is_recovered():
    document = analysed(planted("mixed"))
    assert [f["name"] for f in document["factors"]][:3] == ["light", "camera_offset", "material"]
    assert flagged(document) == {"light", "camera_offset", "material"}
    assert [pair["factors"] for pair in document["interactions"]] == [["light", "material"]]
    assert document["warnings"] == []
    assert max(PROBLEMS["mixed"].error(factor) for factor in document["factors"]) < 0.03


def test_the_band_covers_the_truth():
    covered = []
    for seed in range(6):
        for factor in analysed(planted("continuous", 400, seed))["factors"]:
            truth, (low, high) = PROBLEMS["continuous"].truth(factor), factor["band"]
            covered.append(np.mean((low <= truth) & (truth <= high)))
    assert 0.85 < np.mean(covered) < 1


def test_one_factor_with_a_step_has_the_known_posterior_and_importance(rng):
    light = rng.uniform(0, 1000, N)
    (factor,) = analysed(make_rows({"light": light}, light > 600))["factors"]
    assert masses(factor)[np.array(factor["grid"]) < 580].sum() < 0.01
    assert factor["density"][80] == pytest.approx(1 / 400, rel=0.03)
    assert factor["importance"] == pytest.approx(0.6, abs=0.02)


def test_an_unevenly_sampled_idle_factor_is_flat_unless_the_prior_is_as_sampled(rng):
    draws = {
        "light": rng.random(N),
        "mass": rng.beta(1, 3, N),
        "wall": rng.choice(["brick", "glass"], N, p=[0.9, 0.1]),
    }
    rows = make_rows(draws, gate(draws["light"]))
    document = analysed(rows)
    assert flagged(document) == {"light"}
    assert from_flat(entry(document, "mass")) < 0.02
    assert from_flat(entry(document, "wall")) < 0.02
    assert warned(document, "sampled mass and wall unevenly")
    assert entry(analysed(rows, prior="sampled"), "wall")["probability"][0] == pytest.approx(
        0.9, abs=0.02
    )


def test_an_idle_factor_takes_no_credit_from_one_that_it_is_correlated_with(rng):
    common = rng.normal(size=N)
    draws = {"light": ndtr(common), "mass": ndtr(0.9 * common + 0.44 * rng.normal(size=N))}
    rows = make_rows(draws, 0.05 + 0.9 * gate(draws["light"]))
    document = analysed(rows, "auto")
    assert (document["estimator"], flagged(document)) == ("ratio", {"light"})
    assert from_flat(entry(document, "mass")) < 0.02
    assert warned(document, "light and mass are so correlated")

    # As sampled, the posterior is the distribution among the successes.
    mass = entry(analysed(rows, prior="sampled"), "mass")
    successes = [row["variations"]["mass"] for row in rows if row["success"]]
    assert masses(mass) @ mass["grid"] == pytest.approx(np.mean(successes), abs=0.02)


@pytest.mark.parametrize("ceiling", [1, 0.8])
def test_given_shows_each_materials_own_gate(rng, ceiling):
    draws = {"light": rng.uniform(0, 1000, N), "table": rng.choice(["oak", "steel"], N)}
    needed = np.where(draws["table"] == "oak", 300, 700)
    rows = make_rows(draws, ceiling * gate(draws["light"], needed, 30))
    for table, light in (("oak", 300), ("steel", 700)):
        document = analysed(rows, given={"table": table})
        assert threshold(*document["factors"]) == pytest.approx(light, abs=30)
        assert [pair["factors"] for pair in document["interactions"]] == [["light", "table"]]
    for light in ("400:550", "450"):
        assert entry(analysed(rows, given={"light": light}), "table")["probability"][0] > 0.95


def test_two_separate_gates_are_no_interaction(rng):
    draws = {"a": rng.random(N), "b": rng.random(N)}
    document = analysed(make_rows(draws, 0.9 * gate(draws["a"]) * gate(draws["b"])))
    assert (flagged(document), document["interactions"]) == ({"a", "b"}, [])


def test_factors_that_act_only_together_are_found_among_many(rng):
    draws = {f"f{i}": rng.random(N) for i in range(12)}
    document = analysed(make_rows(draws, 0.2 + 0.6 * ((draws["f3"] > 0.5) ^ (draws["f8"] > 0.5))))
    assert flagged(document) == {"f3", "f8"}
    assert [pair["factors"] for pair in document["interactions"]] == [["f3", "f8"]]
    assert document["factors"][1]["importance"] > 0.2


def test_seeds_of_one_scenario_are_not_independent_evidence(rng):
    false_flags = 0
    for seed in range(10):
        draws = {name: rng.random(30).repeat(20) for name in "ab"}
        rows = make_rows(draws, expit(rng.normal(0, 2, 30)).repeat(20), seed)
        false_flags += bool(flagged(analysed(rows)))
    assert false_flags <= 1
    assert flagged(analysed(make_rows(draws, gate(draws["a"])))) == {"a"}


@pytest.mark.parametrize("values", [["dim", "bright"], [0.5, 2.0], [False, True]])
def test_choices_or_a_grid_alone_give_the_rates_in_proportion(rng, values):
    draws = {"light": rng.choice(values, N), "wall": rng.choice([1, 2], N)}
    document = analysed(make_rows(draws, np.where(draws["light"] == values[0], 0.2, 0.8)), "auto")
    assert (document["estimator"], flagged(document)) == ("ratio", {"light"})
    assert warned(document, "every factor is categorical or on a grid")
    assert sorted(entry(document, "light")["probability"]) == pytest.approx([0.2, 0.8], abs=0.03)
    assert sorted(entry(document, "light")["rate"]) == pytest.approx([0.2, 0.8], abs=0.03)


def test_rare_success_is_located_with_a_warning(rng):
    draws = {"a": rng.random(N), "b": rng.random(N)}
    document = analysed(make_rows(draws, 0.06 * (draws["a"] > 0.9)), "auto")
    assert (document["estimator"], flagged(document)) == ("ratio", {"a"})
    assert masses(entry(document, "a"))[80:].sum() > 0.85
    assert warned(document, "rare")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"given": {"lihgt": "1"}}, "Did you mean 'light'"),
        ({"given": {"light": "bright"}}, "light is a number"),
        ({"given": {"light": "500:100"}}, "from low to high"),
        ({"given": {"light": "nan"}}, "light is a number"),
        ({"given": {"light": "9000:"}}, "outside what was sampled"),
        ({"given": {"light": ":100", "material": "steel"}}, "nothing to learn"),
        ({"given": {"material": "ok"}}, "Did you mean 'oak'"),
        ({"given": {"wall": "brick"}, "factors": ["wall"]}, "fixes every factor"),
        ({"estimator": "npe"}, "Use the estimator mnpe"),
        ({"estimator": "mnpe", "factors": ["light"]}, "Use the estimator npe"),
        ({"estimator": "mnpe", "factors": ["wall"]}, "needs a continuous factor"),
    ],
)
def test_refusals_name_the_cause(options, cause):
    with pytest.raises(JostleError, match=cause):
        analysed(planted("mixed", 200), **options)


def test_the_units_of_a_factor_and_the_order_of_rows_change_nothing(rng):
    draws = {"a": rng.random(300), "b": rng.random(300)}
    first = analysed(make_rows(draws, gate(draws["a"])))
    second = analysed(make_rows(draws | {"a": 1e6 + 1e-3 * draws["a"]}, gate(draws["a"]))[::-1])
    assert masses(entry(second, "a")) == pytest.approx(masses(entry(first, "a")), abs=1e-4)


NUMBERS = st.one_of(st.integers(-1, 1), st.floats(-1e9, 1e9))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(st.booleans(), NUMBERS, NUMBERS, st.sampled_from("xyz")), min_size=2),
    st.sampled_from(["uniform", "sampled"]),
)
def test_any_small_sweep_gives_distributions_or_a_refusal(episodes, prior):
    rows = [{"success": s, "variations": {"a": a, "b": b, "c": c}} for s, a, b, c in episodes]
    try:
        document = analysed(rows, prior=prior)
    except JostleError:
        assert len({s for s, *_ in episodes}) == 1 or len({c for *_, c in episodes}) == 1
        return
    json.dumps(document, allow_nan=False)
    for factor in document["factors"]:
        assert masses(factor).sum() == pytest.approx(1, abs=1e-3)
        assert masses(factor, "prior").sum() == pytest.approx(1, abs=1e-3)
        assert 0 <= factor["importance"] <= 1
