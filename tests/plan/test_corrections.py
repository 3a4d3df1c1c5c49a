"""A corrected rule changes the ids of the scenarios that it can change, and of no others."""

import shutil

import pytest

from jostle.episode.probe import probe
from jostle.plan.corrections import robotwin_corrections
from jostle.plan.make import make_plan
from jostle.run.probe import validate
from jostle.scenes import SceneSettings
from jostle.scenes.backends import open_scene
from jostle.study.config import SceneConfig
from jostle.study.study import read_study
from support.gymnasium_envs import mjcf
from support.robotwin_checkout import TASK, write_checkout
from support.studies import Study

CART = mjcf(
    '<geom type="plane" size="9 9 1" pos="0 0 -1"/>'
    '<body name="cart"><joint name="x" type="slide" axis="1 0 0" actuatorfrcrange="-20 20"/>'
    '<geom size="0.1" friction="0"/></body>'
    '<body name="ball" pos="2 0 0"><freejoint/><geom size="0.1"/></body>',
    '<actuator><motor name="drive" joint="x" gear="10" ctrlrange="-1 1" forcerange="-4 4"/>'
    "</actuator>",
)
LIFT = {"backend": "robosuite", "tasks": ["Lift"]}
DELAY = {"type": "delay_action", "args": {"steps": 2}}


def rig(low=-1, xml=CART, **keys):
    task = "support.gymnasium_envs:Rig-v0"
    return {"backend": "gymnasium", "tasks": [task], "options": {"xml": xml, "low": low}, **keys}


def on(target, type, at_step=0, **args):
    return {"type": type, "target": target, "at_step": at_step, "args": args}


def probe_in_process(probes):
    def offered(request):
        settings = SceneSettings(**request["settings"])
        return probe(open_scene(request["backend"], request["task"], settings), {}, {})

    return {(each.scene, each.task): offered(each.request) for each in probes}


def draft(folder, scene, *perturbations, prober=probe_in_process):
    sets = [{"id": "set", "scene": "scene", "perturbations": list(perturbations)}]
    study = Study(folder, sets, scenes={"scene": scene})
    made = make_plan(read_study(study.folder / "config.yaml"), study.results, prober=prober)
    assert not made.faults
    return made


def corrected(made):
    return [name for each in made.plan.scenarios.values() for name in each.corrections]


def ids(made, condition):
    return {each.id for each in made.plan.fixed_episodes() if each.cell.condition == condition}


@pytest.mark.parametrize(
    ("scene", "perturbations", "rule"),
    [
        (rig(), [DELAY], None),
        (rig(0), [DELAY], "idle action: first"),
        (rig(0), [DELAY | {"at_step": 2}], None),
        (rig(0), [{"type": "delay_action", "args": {"steps": 0}}], None),
        (rig(0), [{"type": "drop_action", "probability": 0.5}], "idle action: first"),
        (rig(0), [{"type": "drop_action", "at_step": 1}], None),
        (rig(0, idle_action="zeros"), [DELAY], None),
        (rig(idle_action=[0]), [DELAY], None),
        (rig(idle_action=[0.5]), [DELAY], "idle action: [0.5]"),
        (rig(), [on("ball", "push_body", impulse=1)], None),
        (rig(), [on("cart", "push_body", impulse=1)], "push along a line"),
        (rig(), [on("cart", "push_body", impulse=1, direction=[1, 1, 0])], None),
        (rig(), [on("drive", "scale_actuator", factor=0.5)], "hidden limit"),
        (rig(), [on("drive", "scale_actuator", factor=0.2)], None),
        (rig(), [on("drive", "scale_actuator", factor={"uniform": [0, 1]})], "hidden limit"),
        (rig(), [on("drive", "scale_control", factor=0.5)], None),
        (
            rig(),
            [on("drive", "scale_control", factor=0.1), on("drive", "scale_actuator", factor=0.2)],
            "hidden limit",
        ),
        (rig(), [on("cart", "scale_friction", factor=2)], "borrowed friction"),
        (rig(), [on("ball", "scale_friction", factor=2)], None),
        (rig(), [on("ball", "nudge_body", distance=1)], None),
        (rig(), [on("ball", "nudge_body", at_step=2, distance=1)], "untouched fields"),
    ],
)
def test_which_scenarios_a_rule_reaches(tmp_path, scene, perturbations, rule):
    assert corrected(draft(tmp_path, scene, *perturbations)) == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("scene", "perturbation"),
    [
        (LIFT, DELAY),
        (LIFT, on("finger", "scale_actuator", factor=0.1)),
        (LIFT, on("cube_main", "scale_friction", factor=0.1)),
        (LIFT, on("cube_main", "push_body", at_step=5, impulse=1, direction=[1, 0, 0])),
        ({"backend": "sapien"}, DELAY),
        ({"backend": "sapien"}, {"type": "target_pose"}),
        (rig(), on("ball", "scale_mass", factor=2)),
        (rig(), {"type": "action_noise", "args": {"std": 1}}),
    ],
)
def test_no_scene_is_opened_where_the_keys_tell(tmp_path, scene, perturbation):
    draft(tmp_path, scene, perturbation, prober=pytest.fail)


def test_the_key_idle_action_changes_only_the_ids_that_it_can_affect(tmp_path):
    usual, first = (draft(tmp_path, rig(idle_action=key), DELAY) for key in (None, "first"))
    assert ids(usual, "clean") == ids(first, "clean")
    assert ids(usual, "set").isdisjoint(ids(first, "set"))


@pytest.mark.parametrize(("low", "is_refused"), [(-1, False), (0, True)])
def test_a_plan_made_without_its_probe_runs_only_if_its_ids_turn_out_right(
    tmp_path, low, is_refused
):
    made = draft(tmp_path, rig(low), DELAY, prober=lambda probes: {})
    faults, _ = validate(made.demands, probe_in_process(made.probes), tmp_path)
    assert ["run the same command again" in fault for fault in faults] == [True] * is_refused


@pytest.mark.parametrize(
    ("scene", "perturbation", "warning"),
    [
        (rig(xml=CART.replace("<motor", "<position")), DELAY, "'drive' is a position actuator"),
        (rig(xml=CART.replace("<motor", "<position"), idle_action="zeros"), DELAY, None),
        (rig(xml=CART.replace("<motor", "<position")), DELAY | {"at_step": 2}, None),
        (rig(xml=mjcf('<body><freejoint/><geom size="1"/></body>')), DELAY, "can't know"),
        (rig(), DELAY, None),
        (rig(), on("drive", "scale_actuator", factor=0.5), "already keep it within [-1, 1]"),
    ],
)
def test_warnings(tmp_path, scene, perturbation, warning):
    made = draft(tmp_path, scene, perturbation)
    faults, warnings = validate(made.demands, probe_in_process(made.probes), tmp_path)
    warnings = [text for text in warnings if "different seeds" not in text]
    assert not faults
    assert [warning in text for text in warnings] == ([True] if warning else [])


def test_a_robot_that_its_idle_action_moves_is_refused_unless_the_key_is_set(tmp_path):
    for key, count in ((None, 1), ("first", 0)):
        made = draft(tmp_path, rig(idle_action=key), DELAY)
        offered = probe_in_process(made.probes)
        next(iter(offered.values())).idle_drift = 0.25
        faults, _ = validate(made.demands, offered, tmp_path)
        assert ["by 25.0 cm" in fault for fault in faults] == [True] * count


@pytest.mark.parametrize(
    ("config", "is_off_centre", "rules"),
    [
        ("demo_clean", True, []),
        ("language", False, []),
        ("cluttered", False, []),
        ("cluttered", True, ["steady clutter"]),
        ("unseen", False, ["instruction type"]),
    ],
)
def test_which_robotwin_configs_a_rule_reaches(tmp_path, config, is_off_centre, rules):
    write_checkout(tmp_path / "twin")
    if is_off_centre:
        (tmp_path / f"twin/envs/{TASK}.py").write_text("table_xy_bias = [0.3, 0]")
    keys = SceneConfig(backend="robotwin", options={"root": "twin", "task_config": config})
    assert list(robotwin_corrections(tmp_path, keys, TASK)) == rules


@pytest.mark.slow
def test_a_run_reuses_its_corrected_episodes_after_the_cache_is_deleted(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/swing.py").write_text(
        "import gymnasium as gym\n"
        "from toy_envs import Reach\n"
        "class OneWay(Reach):\n"
        "    action_space = gym.spaces.Box(-1, 2, Reach.action_space.shape)\n"
        "gym.register('OneWay-v0', OneWay)\n"
    )
    scene = {"backend": "gymnasium", "tasks": ["swing:OneWay-v0"], "max_steps": 20}
    sets = [{"id": "late", "scene": "reach", "perturbations": [DELAY]}]
    study = Study(tmp_path / "study", sets, scenes={"reach": scene | {"idle_action": "zeros"}})
    study.jostle("run", "--cores", 1)
    study.config["scenes"]["reach"] = scene
    assert "a rule for it did (idle action: first): 3 episodes" in study.jostle("plan")
    study.jostle("run", "--cores", 1)
    assert len(study.simulated()) == 3
    shutil.rmtree(study.results.cache)
    assert "0 episodes to simulate" in study.jostle("plan")
