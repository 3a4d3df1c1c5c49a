import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from jostle.errors import JostleError
from jostle.loading import importing_from
from jostle.study.generators import count_scenarios, generate, spaced
from jostle.study.scenarios import ScenarioSet


def scenarios(generator="linspace_grid", seed=0, **params):
    keys = ScenarioSet(id="s", scene="s", generator=generator, generator_seed=seed, params=params)
    made = generate(keys)
    assert len(made) == count_scenarios(keys) or ":" in generator
    return made


def test_a_grid_is_the_product_of_its_params():
    made = scenarios(
        "refractal.generators:linspace_grid",
        x={"range": [0, 4], "steps": 3},
        table={"choices": ["oak", "steel"]},
        z={"value": 7},
    )
    assert made == [{"table": t, "x": x, "z": 7} for t in ("oak", "steel") for x in (0, 2, 4)]
    assert all(type(params["x"]) is int for params in made)
    assert scenarios() == [{}]


def test_grid_values_are_the_numbers_that_one_would_type():
    assert spaced(0, 0.3, 4) == [0, 0.1, 0.2, 0.3]
    assert spaced(-0.1, 0.2, 4) == [-0.1, 0, 0.1, 0.2]
    assert spaced(3, 9, 1) == [3]


@settings(derandomize=True, max_examples=50)
@given(st.floats(-1e3, 1e3), st.floats(-1e3, 1e3), st.integers(1, 30))
def test_a_grid_agrees_with_numpy(low, high, steps):
    assert spaced(low, high, steps) == pytest.approx(np.linspace(low, high, steps), abs=1e-8)


def test_more_samples_or_another_param_keep_the_earlier_draws():
    def span(samples):
        return {"range": [0, 1], "samples": samples}

    few = scenarios("random_sample", x=span(5), y=span(5))
    more = scenarios("random_sample", y=span(9), a={"choices": [1, 2]}, x=span(9))
    assert [{"x": p["x"], "y": p["y"]} for p in more[:5]] == few
    assert few[0]["x"] != few[0]["y"]
    assert scenarios("random_sample", seed=1, x=span(5), y=span(5)) != few


def test_a_normal_param_follows_the_truncated_normal():
    normal = {"range": [0, 2], "samples": 3000, "distribution": "normal", "mean": 0.5, "std": 1}
    values = [params["x"] for params in scenarios("random_sample", x=normal)]
    assert stats.kstest(values, stats.truncnorm(-0.5, 1.5, loc=0.5).cdf).pvalue > 0.01


def test_a_latin_hypercube_has_one_sample_in_each_stratum():
    span = {"range": [0, 12], "samples": 12}
    made = scenarios("latin_hypercube", x=span, y=span)
    strata = [[int(params[name]) for params in made] for name in "xy"]
    assert sorted(strata[0]) == sorted(strata[1]) == list(range(12))
    assert strata[0] != strata[1]


def test_a_users_generator_must_repeat_itself(tmp_path):
    (tmp_path / "my_generators.py").write_text(
        "import random\n"
        "def ends(params, seed): return [{'x': x + seed} for x in params['x']['range']]\n"
        "def fickle(params, seed): return [{'x': random.random()}]\n"
    )
    with importing_from(tmp_path):
        made = scenarios("my_generators:ends", seed=1, x={"range": [1, 5], "steps": 9})
        assert made == [{"x": 2}, {"x": 6}]
        with pytest.raises(JostleError, match="other scenarios on each call"):
            scenarios("my_generators:fickle")
