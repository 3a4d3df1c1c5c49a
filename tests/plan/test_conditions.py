import pytest

from support.studies import Study, dropping

NOISE = {"type": "action_noise", "args": {"std": 0.1}}
SWEPT_NOISE = {"type": "action_noise", "args": {"std": {"sweep": [0.1, 1.0]}}}
DROP = {"type": "drop_action"}


def cells(tmp_path, *perturbations):
    study = Study(tmp_path, [{"id": "s", "scene": "reach", "perturbations": list(perturbations)}])
    draft = study.draft()
    assert draft.faults == []
    clean, *perturbed = [(cell.condition, cell.axis, cell.level) for cell in draft.plan.cells]
    assert clean == ("clean", None, None)
    return perturbed


@pytest.mark.parametrize(
    ("perturbations", "expected"),
    [
        ([NOISE], [("s", "std", 0.1)]),
        ([SWEPT_NOISE], [("s/std=0.1", "std", 0.1), ("s/std=1", "std", 1)]),
        ([DROP], [("s", None, None)]),
        ([NOISE, DROP], [("s", None, None)]),
        ([NOISE | {"args": {"std": {"uniform": [0, 1]}}}], [("s", None, None)]),
        ([DROP | {"probability": {"uniform": [0, 1]}}], [("s", None, None)]),
        ([NOISE | {"probability": 0.3}], [("s", "probability", 0.3)]),
        ([SWEPT_NOISE | {"probability": 0.3}], [("s/std=0.1", "std", 0.1), ("s/std=1", "std", 1)]),
        (
            [DROP | {"probability": {"sweep": [0, 1]}}],
            [("s/probability=0", "probability", 0), ("s/probability=1", "probability", 1)],
        ),
        (
            [DROP | {"at_step": {"sweep": {"range": [0, 4], "steps": 2}}}],
            [("s/at_step=0", None, None), ("s/at_step=4", None, None)],
        ),
        (
            [NOISE | {"args": {"std": {"sweep": {"range": [0.01, 1], "steps": 3, "log": True}}}}],
            [("s/std=0.01", "std", 0.01), ("s/std=0.1", "std", 0.1), ("s/std=1", "std", 1)],
        ),
    ],
)
def test_names_and_levels(tmp_path, perturbations, expected):
    assert cells(tmp_path, *perturbations) == expected


def test_several_sweeps_give_their_product_under_distinct_names(tmp_path):
    names = [name for name, _, _ in cells(tmp_path, SWEPT_NOISE, SWEPT_NOISE)]
    assert len(set(names)) == 4
    assert names[1] == "s/action_noise[0].std=0.1,action_noise[1].std=1"


@pytest.mark.parametrize(("backend", "has_shadows"), [("sapien", True), ("robotwin", False)])
def test_a_suite_goes_without_what_its_backend_cannot_change(tmp_path, backend, has_shadows):
    sets = [{"id": "plus", "scene": "s", "suite": "robotwin-plus", "branches": ["demo_light"]}]
    study = Study(tmp_path, sets, scenes={"s": {"backend": backend, "tasks": ["lift_pot"]}})
    scenarios = study.draft().plan.scenarios.values()
    types = {item.type for scenario in scenarios for item in scenario.perturbations}
    assert types - {"shadows"} == {"light_color", "light_direction", "specular"}
    assert ("shadows" in types) == has_shadows


def test_a_declared_rate_of_one_is_a_level_like_any_other(tmp_path):
    sets = [dropping(0.5, id="half"), dropping(1.0, id="all")]
    cells = Study(tmp_path, sets).draft().plan.cells
    assert [cell.level for cell in cells if cell.condition != "clean"] == [0.5, 1]
