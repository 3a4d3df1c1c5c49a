from dataclasses import replace
from pathlib import Path

import pytest

from jostle.plan.explain import reasons
from jostle.plan.loaded import Surroundings
from jostle.plan.outcomes import Outcomes
from jostle.plan.tally import tally
from jostle.store.layout import Results
from jostle.store.store import Stored
from support.studies import Study, dropping, walker

VALID = Stored("ok", True, 0)


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path, [dropping(0.5)])


def reasons_given(stored, plan, earlier):
    outcomes = Outcomes(stored, Surroundings(plan, Path(), Results()))
    return reasons(plan, tally(plan, outcomes), outcomes, earlier)


def explained(earlier, plan):
    stored = {episode.id: VALID for episode in earlier.fixed_episodes()}
    return reasons_given(stored, plan, earlier)


def test_a_simulators_upgrade_is_named(study):
    plan = study.draft().plan

    def on_mujoco(version):
        setups = [
            replace(s, identity=replace(s.identity, simulator={"mujoco": version}))
            for s in plan.setups
        ]
        return replace(plan, setups=setups)

    assert explained(on_mujoco("3.9.0"), on_mujoco("3.9.1")) == {"mujoco 3.9.0 → 3.9.1": 6}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda s: s.config.update(seeds=4), {"new seeds": 2}),
        (lambda s: s.sets.append(dropping(0.9, "worse")), {"new condition 'worse'": 3}),
        (lambda s: s.sets[0].update(dropping(0.9)), {"condition 'drop' changed": 3}),
        (
            lambda s: s.sets[0].update(params={"x": {"choices": [1]}}),
            {"new params in set 'drop'": 6},
        ),
        (lambda s: s.config.update(policies={"b": walker("b")}), {"new policy 'b'": 6}),
        (
            lambda s: s.config["policies"].update(a=walker("a", gain=1)),
            {"the keys of policy 'a' changed": 6},
        ),
        (
            lambda s: s.config["scenes"]["reach"].update(max_steps=9),
            {"`max_steps` of scene 'reach' changed": 6},
        ),
        (
            lambda s: (s.folder / "toy_policy.py").write_text("class Walk: ..."),
            {"the source of policy 'a' changed (toy_policy.py)": 6},
        ),
    ],
)
def test_each_edit_is_named(study, edit, expected):
    earlier = study.draft().plan
    edit(study)
    assert explained(earlier, study.draft().plan) == expected


def test_errors_and_lost_episodes_are_told_apart(study):
    plan = study.draft().plan
    failed, _lost, *kept = (episode.id for episode in plan.fixed_episodes())
    stored = dict.fromkeys(kept, VALID) | {failed: Stored("error", None, 1)}
    assert reasons_given(stored, plan, plan) == {
        "ended in an error before": 1,
        "not in the store": 1,
    }
