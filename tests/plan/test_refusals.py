import pytest

from jostle.errors import JostleError
from jostle.stages.planning import check_here
from jostle.study.study import read_study
from support.studies import REACH, Study, walker

GRIP = {"type": "scale_actuator", "target": "finger", "args": {"factor": 0.5}}
DROP = {"type": "drop_observation", "target": "states"}
FORCE = {"type": "apply_force", "target": "cube", "args": {"wrench": [1, 0, 0, 0, 0, 0]}}


def factor(value):
    return GRIP | {"args": {"factor": value}}


def perturbed(tmp_path, *perturbations, **keys):
    declared = {"id": "s", "scene": "reach", "perturbations": list(perturbations), **keys}
    return Study(tmp_path, [declared])


def check(study):
    draft = study.draft()
    return check_here(read_study(study.folder / "config.yaml"), draft, study.results, False)


@pytest.mark.parametrize(
    ("perturbation", "message"),
    [
        (GRIP | {"type": "scale_actuater"}, "Did you mean 'scale_actuator'?"),
        (GRIP | {"args": {"factr": 1, "factor": 1}}, "Did you mean 'factor'?"),
        (GRIP | {"args": {}}, "needs the argument `factor`"),
        (GRIP | {"target": []}, "needs a `target`"),
        ({"type": "drop_action", "target": "arm"}, "takes no `target`"),
        (DROP | {"args": {"probability": 0.1}}, "goes beside `args`"),
        (factor(-1), "must be a finite number, at least 0, not -1"),
        (factor("weak"), "must be a finite number"),
        (factor(float("nan")), "must be a finite number, at least 0, not NaN"),
        (factor({"uniform": [0, float("inf")]}), "not Infinity"),
        (factor({"sweep": {"range": [0, float("inf")], "steps": 3}}), "must be swept as"),
        (DROP | {"probability": float("nan")}, "not NaN"),
        (factor(True), "must be a finite number"),
        (factor([1, 0.5]), "write {sweep: [...]}"),
        (factor({"sweep": []}), "must be a value, {sweep"),
        (factor({"sweep": [1, 1.0]}), "same value twice"),
        (factor({"swep": [1]}), "Did you mean 'sweep'?"),
        (factor({"uniform": [1, 0]}), "low end first"),
        (factor({"sweep": {"range": [0, 1], "steps": 3, "log": True}}), "above 0"),
        (FORCE | {"args": {"wrench": [1, 2, 3]}}, "a list of 6 finite numbers"),
        (GRIP | {"probability": 0.5}, "takes no `probability`. These do: action_noise"),
        (DROP | {"probability": 1.5}, "at most 1"),
        (GRIP | {"at_step": 5, "until_step": 5}, "isn't after its start"),
        (GRIP | {"at_step": {"uniform": [0, 9]}, "until_step": 5}, "start at step 9"),
        (GRIP | {"at_step": 1.5}, "a whole number"),
        (GRIP | {"when": "grasped", "at_step": 2}, "not both"),
        (FORCE | {"until_step": 9}, "can't end: it assigns its wrench"),
        (factor({"sweep": [1, 0]}) | {"until_step": 9}, "a factor of 0 has no inverse"),
        (GRIP | {"at_step": {"search": [0, 9]}}, "a search needs a curve"),
    ],
)
def test_what_needs_no_scene_is_refused_with_its_set_and_line(tmp_path, perturbation, message):
    (fault,) = perturbed(tmp_path, perturbation).draft().faults
    assert message in fault
    assert "scenarios.yaml:" in fault
    assert "set 's'" in fault


def test_the_scenes_faults_are_listed_at_once_with_the_others(tmp_path):
    swap = {"type": "substitute_observation", "args": {"kind": "state", "name": "other"}}
    study = perturbed(
        tmp_path,
        {"type": "fogg"},
        GRIP,
        DROP | {"target": "state"},
        DROP | {"at_step": 20},
        DROP | {"when": "grasped"},
        swap | {"target": "states"},
        {"type": "occlude_image", "args": {"fraction": 0.1}},
    )
    with pytest.raises(JostleError) as refusal:
        check(study)
    heading, *faults = str(refusal.value).splitlines()
    assert heading == "The study has 7 faults:"
    expected = [
        "'fog'?",
        "actuators",
        "'states'?",
        "`max_steps`",
        "no event",
        "alternative",
        "`cameras`",
    ]
    assert [part in fault for part, fault in zip(expected, faults, strict=True)] == [True] * 7


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ({"options": {"repeatable": False}}, "two different starts"),
        ({"tasks": ["toy_envs:Missing-v0"]}, "can't be probed"),
        ({"tasks": ["no_such_module:Reach-v0"]}, "no module 'no_such_module'"),
        ({"interpreter": "nowhere/bin/python"}, "can't run the interpreter"),
        ({"files": ["assets/*.xml"]}, "matches no file"),
    ],
)
def test_a_scene_that_cannot_be_trusted_is_refused(tmp_path, scene, message):
    with pytest.raises(JostleError, match=message):
        check(Study(tmp_path, scenes={"reach": REACH | scene}))


def test_a_param_that_leaves_the_start_alone_gets_a_warning(tmp_path):
    params = {"x": {"choices": [0, 1]}, "colour": {"choices": ["red", "blue"]}}
    (warning,) = check(perturbed(tmp_path, params=params))
    assert "two values of 'colour'" in warning


def test_a_late_trigger_gets_a_warning(tmp_path):
    (warning,) = perturbed(tmp_path, DROP, DROP | {"at_step": 3}).draft().warnings
    assert "favours a policy that finishes early" in warning


def test_a_path_in_args_must_be_covered_by_files(tmp_path):
    (tmp_path / "ckpt").mkdir()
    (tmp_path / "ckpt" / "toy_envs:Reach-v0.pt").write_text("weights")
    study = Study(tmp_path, policies={"a": walker("a", weights="ckpt/{task}.pt", note="~x " * 999)})
    assert "which its `files` don't cover" in study.draft().faults[0]
    for files in ("ckpt", "ckpt/{task}.pt", "ckpt/*.pt"):
        study.config["policies"]["a"]["files"] = [files]
        assert study.draft().faults == []


def test_two_servers_with_one_identity_are_refused(tmp_path):
    policies = {n: {"openpi": f"ws://localhost:{n}", "version": "v1"} for n in ("8001", "8002")}
    faults = Study(tmp_path, policies=policies, baseline="8001").draft().faults
    assert any("have one identity" in fault for fault in faults)


@pytest.mark.parametrize(
    "keys",
    [
        {"seeds": 10**12},
        {"params": {name: {"range": [0, 1], "steps": 10**4} for name in "xyz"}},
        {"perturbations": [factor({"sweep": {"range": [0, 1], "steps": 10**12}})]},
        {"perturbations": [factor({"sweep": {"range": [0, 1], "steps": 1000}})] * 4},
    ],
)
def test_too_many_episodes_are_refused_before_they_are_expanded(tmp_path, keys):
    with pytest.raises(JostleError, match="may have 5,000,000"):
        Study(tmp_path, [{"id": "s", "scene": "reach", **keys}]).draft()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"perturbations": [GRIP | {"until_step": 10**10}]}, "until_step: must be less than"),
        ({"perturbations": [GRIP | {"for_steps": 10**10}]}, "for_steps: must be less than"),
        ({"params": {"x": 3}}, "params.x: write {value: ...} for a constant"),
        ({"params": {"x": {"range": [0, 1e308], "steps": 3}}}, "must be within"),
        ({"seed": 3}, "Did you mean 'seeds'?"),
    ],
)
def test_a_key_of_the_wrong_form_is_refused_with_its_set(tmp_path, keys, message):
    with pytest.raises(JostleError, match=r"scenarios.yaml:\d+: set 's': ") as refused:
        perturbed(tmp_path, **keys).draft()
    assert message in str(refused.value)


def test_a_block_whose_entries_are_commented_out_is_empty(tmp_path):
    study = perturbed(tmp_path, DROP | {"args": None}, params=None)
    study.config["scenes"]["reach"] |= {"options": None, "cameras": None}
    commented = study.draft().plan
    assert commented.scenarios == perturbed(tmp_path, DROP).draft().plan.scenarios


def test_a_mistyped_class_is_refused_unless_its_module_could_make_it(tmp_path):
    study = Study(tmp_path, policies={"a": {"python": "toy_policy:Wlak"}})
    (fault,) = study.draft().faults
    assert "has no 'Wlak'. Choose from: Walk. Did you mean 'Walk'?" in fault
    (tmp_path / "toy_policy.py").write_text("from elsewhere import *\n")
    assert study.draft().faults == []


@pytest.mark.parametrize("key", ["files", "path", "interpreter"])
def test_a_tilde_without_its_slash_is_a_path_that_isnt_there(tmp_path, key):
    study = Study(tmp_path)
    holder = (
        study.config["scenes"]["reach"] if key == "interpreter" else study.config["policies"]["a"]
    )
    holder[key] = "~checkpoints/best"
    (fault,) = study.draft().faults
    assert "~checkpoints/best" in fault


def test_a_param_value_that_crashes_the_scene_does_not_refuse_the_plan(tmp_path):
    assert check(perturbed(tmp_path, params={"fault": {"choices": ["segfault", "none"]}})) == []
    with pytest.raises(JostleError, match="can't be probed: the worker crashed with SIGSEGV"):
        check(perturbed(tmp_path, params={"fault": {"value": "segfault"}}))
