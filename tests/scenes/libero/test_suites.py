"""What is known of LIBERO without it: its tasks, its starts, and the files that hold them."""

import os
import pickle
import zipfile

import numpy as np
import pytest

from jostle.errors import JostleError
from jostle.plan.make import make_plan
from jostle.scenes.libero.installation import read_starts
from jostle.scenes.libero.suites import SUITES, instruction
from jostle.scenes.libero.wordings import WORDINGS
from jostle.study.study import read_study
from support.docs import ROOT
from support.studies import Study

STOVE = "turn_on_the_stove"


def draft(folder, keys=None, scene=None, seeds=1):
    libero = {"backend": "libero", "options": {"suite": "libero_goal"}}
    libero |= {"conda": str(ROOT / "envs/libero.yaml"), **(scene or {})}
    sets = [{"id": "plain", "scene": "libero", **(keys or {})}]
    study = Study(folder, sets, scenes={"libero": libero}, seeds=seeds)
    return make_plan(read_study(study.folder / "config.yaml"), study.results, use_conda=True)


@pytest.mark.parametrize(("suite", "count"), [("libero_spatial", 10), ("libero_90", 90)])
def test_a_suite_has_all_of_its_tasks_by_default(tmp_path, suite, count):
    planned = draft(tmp_path, scene={"options": {"suite": suite}})
    assert planned.faults == []
    assert len({scenario.task for scenario in planned.plan.scenarios.values()}) == count


def test_an_index_and_a_name_are_one_task(tmp_path):
    def episodes(keys, scene):
        plan = draft(tmp_path, {"tasks": keys}, {"tasks": scene}).plan
        assert [setup.task for setup in plan.setups] == [STOVE]
        return [episode.id for episode in plan.fixed_episodes()]

    assert episodes([STOVE], [STOVE]) == episodes([7], [STOVE]) == episodes([STOVE, 7], [0, 7])


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ({"options": {}}, "must name a `suite`. Choose from: libero_10,"),
        ({"options": {"suite": "libero-goal"}}, "Did you mean 'libero_goal'"),
        ({"options": {"suite": ["libero_goal"]}}, "must name a `suite`"),
        ({"tasks": [10]}, "no task '10'. Give an index from 0 to 9"),
        ({"tasks": ["turn on the stove"]}, f"Did you mean '{STOVE}'"),
    ],
)
def test_an_unknown_suite_or_task_is_refused(tmp_path, scene, message):
    with pytest.raises(JostleError, match=message):
        draft(tmp_path, scene=scene)


@pytest.mark.parametrize("index", [50, -1, 1.5, "3", True])
def test_a_start_that_libero_lacks_is_refused(tmp_path, index):
    (fault,) = draft(tmp_path, {"params": {"init_state_index": {"choices": [0, index]}}}).faults
    assert f"from 0 to 49, not {index!r}" in fault


def test_seeds_never_repeat_a_start_unasked(tmp_path):
    assert draft(tmp_path, seeds=50).faults == []
    assert "51 seeds would count some twice" in draft(tmp_path, seeds=51).faults[0]
    assert draft(tmp_path, {"params": {"init_state_index": {"value": 49}}}, seeds=51).faults == []


def test_an_instruction_leaves_out_the_room():
    assert instruction(STOVE) == "turn on the stove"
    assert instruction("LIVING_ROOM_SCENE10_close_the_drawer") == "close the drawer"


def test_each_standard_task_has_wordings_of_its_own():
    standard = {task for suite in SUITES.keys() - {"libero_90"} for task in SUITES[suite]}
    assert WORDINGS.keys() == standard
    for kind in ("reword", "goal"):
        assert len({tuple(entry[kind]) for entry in WORDINGS.values()}) == 40


@pytest.mark.parametrize(
    ("perturbation", "is_corrected"),
    [
        ({"type": "distractors"}, True),
        ({"type": "distractors", "args": {"count": 0}}, False),
        ({"type": "target_pose"}, False),
    ],
)
def test_distractors_from_before_they_kept_in_view_are_not_reused(
    tmp_path, perturbation, is_corrected
):
    plan = draft(tmp_path, {"perturbations": [perturbation]}, {"tasks": [0]}).plan
    rules = [rule for scenario in plan.scenarios.values() for rule in scenario.corrections]
    assert ("props in view" in rules) == is_corrected


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_start_states_are_read_without_running_their_file(tmp_path):
    def read(content):
        with zipfile.ZipFile(tmp_path / "starts", "w") as archive:
            archive.writestr("archive/data.pkl", pickle.dumps(content, protocol=2))
        return read_starts(tmp_path / "starts")

    starts = np.random.default_rng(0).normal(size=(50, 9))
    assert np.array_equal(read(starts), starts)
    for other in (MakesFolder(tmp_path / "ran"), np.asfortranarray(starts), starts.astype("f4")):
        with pytest.raises(JostleError, match="doesn't hold LIBERO's start states"):
            read(other)
    assert not (tmp_path / "ran").exists()
