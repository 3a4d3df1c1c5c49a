"""Milestones from the goals of the real LIBERO's tasks."""

import json
import os
import subprocess

import pytest

from jostle.scenes.libero.suites import SUITES
from support.benchmarks import home_with_libero_assets, libero_python
from support.docs import ROOT

pytestmark = pytest.mark.slow

BOWL, DRAWER = "akita_black_bowl_1", "white_cabinet_1_bottom_region"
MILESTONES = {
    ("libero_goal", "open_the_middle"): ["opened wooden_cabinet_1_middle_region"],
    ("libero_goal", "push"): ["put plate_1 on main_table_stove_front_region"],
    # Its goal lists the closing first.
    ("libero_10", "bottom_drawer"): ["grasped", f"put {BOWL} in {DRAWER}", f"closed {DRAWER}"],
    # Its goal also has the stove on, as it is from the start.
    ("libero_10", "both_moka"): [
        "grasped",
        *(f"put moka_pot_{n} on flat_stove_1_cook_region" for n in (1, 2)),
    ],
}


def test_a_goal_gives_milestones_that_a_waiting_robot_does_not_reach(tmp_path):
    tasks = [
        f"{suite}/{next(task for task in SUITES[suite] if words in task)}"
        for suite, words in MILESTONES
    ]
    home = home_with_libero_assets(tmp_path)
    done = subprocess.run(
        [libero_python(), ROOT / "tests/support/libero_objectives.py", *tasks],
        env=os.environ | {"HOME": home, "PYTHONPATH": str(ROOT / "workflow")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    for task, milestones in zip(found, MILESTONES.values(), strict=True):
        assert task["milestones"] == ["reached", *milestones]
        assert task["idle"] == [False, False, None, 0, 0]
        assert task["on the table"]
    assert found[0]["targets"] == ["wooden_cabinet_1_cabinet_middle"]
    assert found[2]["equipment"] == [f"{BOWL}_main", "white_cabinet_1_main"]
