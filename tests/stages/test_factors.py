import json
from types import SimpleNamespace

import pytest

from jostle.episode.perturbation import Perturbation
from jostle.stages.tables import _factors


@pytest.mark.parametrize(
    ("params", "swept", "drawn", "expected"),
    [
        ({"std": 5}, {}, {"std": 0.1}, {"std": 5, "Shake.std": 0.1}),
        ({"std": 5}, {"std": 0.1}, {}, {"std": 5, "Shake.std": 0.1}),
        ({}, {"std": 5}, {"std": 0.1}, {"std": 5, "Shake.std": 0.1}),
        ({"delta": {"x": 1}}, {}, {"delta.x": 2}, {"delta": {"x": 1}, "Shake.delta.x": 2}),
        ({"a": 1, "Shake.a": 2}, {}, {"a": 3}, {"a": 1, "Shake.a": 2, "Shake.Shake.a": 3}),
        ({"slip_index": 5, "init_state_index": 3}, {}, {}, {"slip_index": 5}),
    ],
)
def test_no_factor_is_lost_but_the_index_of_a_pinned_start(params, swept, drawn, expected):
    scenario = SimpleNamespace(params=params, perturbations=[Perturbation("mine:Shake")])
    episode = SimpleNamespace(scenario=scenario, cell=SimpleNamespace(swept=swept))
    assert json.loads(_factors(episode, json.dumps(drawn))) == expected
