"""A measure as the gate of a whole run."""

import json

import pytest

from support.studies import REACH, Study, walker

pytestmark = pytest.mark.slow


def test_a_slower_policy_is_named_and_stops_a_run_that_gates_on_steps(tmp_path):
    study = Study(
        tmp_path / "study",
        scenes={"reach": REACH | {"max_steps": 200}},
        policies={"quick": walker("quick", gain=10), "slow": walker("slow", gain=0.5)},
        baseline="quick",
        seeds=20,
    )
    assert "more steps to succeed" in study.jostle("run", "--cores=1")
    assert "100.0% against 100.0%" in study.jostle("compare")
    study.jostle("compare", "--measure", "steps", code=1)

    study.config |= {"seeds": {"up_to": 200}, "compare": {"measures": ["success", "steps"]}}
    study.jostle("run", "--cores=1")
    assert not study.simulated()
    document = json.loads((study.results.latest / "compare.json").read_text())
    assert document["early_stopping"] == {"wave": 1, "waves": 10, "decided": True}
    assert "slow is worse than quick in steps to succeed" in study.jostle("compare", code=1)
