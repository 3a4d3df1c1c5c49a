import json

import pytest

from jostle.errors import JostleError
from jostle.plan.loaded import Surroundings
from jostle.plan.measures import Judge
from jostle.plan.outcomes import Outcomes
from jostle.plan.shards import pack_replays
from jostle.plan.tally import tally
from jostle.store.store import Stored
from support.studies import REACH, Study, dropping

DISTANCE = {"python": "toy_measures:distance", "take": "min", "better": "lower"}
READINGS = {
    "return": 7.0,
    "roughness": 0.5,
    "collision_force": None,
    "mishap": None,
    "ending": "timed out",
    "milestones": ["reached", "grasped"],
    "reached reached": True,
    "reached grasped": True,
}


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study")


def plan_with(study, **keys):
    study.config["scenes"]["reach"] = REACH | keys
    draft = study.draft()
    assert not draft.faults
    return draft.plan


def ids(study, **keys):
    return [(e.id, e.scenario.base) for e in plan_with(study, **keys).fixed_episodes()]


def row(success=False, steps=20, **readings):
    changed = {key.replace("_is_", " "): value for key, value in readings.items()}
    return Stored("ok", success, 0, steps=steps, readings=json.dumps(READINGS | changed))


def test_ids_cover_only_whether_an_episode_runs_to_its_end(study):
    assert ids(study, measures={"near": DISTANCE}, milestones=["is_success"]) == ids(study)
    to_the_end = ids(study, success=False)
    assert ids(study, success={"measure": "return", "at_least": 1}) == to_the_end
    assert ids(study, success={"measure": "steps", "at_most": 9}, success_at="end") == to_the_end
    assert to_the_end not in (ids(study), ids(study, success_at="end"))


def test_a_value_is_stored_under_its_definition_alone(study):
    def key(name="near", **keys):
        plan = plan_with(study, measures={name: DISTANCE | keys})
        return plan.config.scenes["reach"].reading_key(name)

    first = key()
    assert key("far", better="higher", range=[0, 2]) == first
    others = [key(take="max"), key(python="toy_measures:fragile")]
    with (study.folder / "toy_measures.py").open("a") as file:
        file.write("SCALE = 2\n")
    assert len({first, *others, key()}) == 4


@pytest.mark.parametrize(
    ("stored", "progress", "label"),
    [
        (row(True, reached_is_grasped=False), 1, None),
        (row(), 1, "timed out"),
        (row(ending="terminated"), 1, "terminated"),
        (row(ending="terminated", reached_is_grasped=False), 0.5, "never grasped"),
        (row(reached_is_reached=False), 0.5, "never reached"),
        (row(reached_is_grasped=False, mishap="wrong object"), 0.5, "wrong object"),
        (row(ending="policy error", mishap="dropped"), 1, "policy error"),
        (row(milestones=[]), None, "timed out"),
        (row(reached_is_grasped={"fault": "no"}), None, None),
        (row(True, reached_is_grasped={"fault": "no"}), None, None),
        (Stored("ok", False, 0), None, None),
    ],
)
def test_progress_and_the_label(study, stored, progress, label):
    measured = Judge(plan_with(study), "reach").measure(stored)
    assert (measured.values["progress"], measured.failure) == (progress, label)


@pytest.mark.parametrize(
    ("success", "stored", "expected"),
    [
        ({"measure": "return", "at_least": 7}, row(None), ("ok", True, None)),
        ({"measure": "return", "at_least": 7.1}, row(None), ("ok", False, "below threshold")),
        ({"measure": "return", "at_most": 6}, row(None), ("ok", False, "below threshold")),
        ({"measure": "steps", "at_least": 20}, row(None), ("ok", True, None)),
        (
            {"measure": "steps", "at_least": 20},
            row(None, 5, ending="terminated"),
            ("ok", False, "terminated"),
        ),
        (
            {"measure": "steps", "at_most": 20},
            row(None, 0, ending="policy error"),
            ("ok", False, "policy error"),
        ),
        (
            {"measure": "return", "at_most": 0},
            row(None, **{"return": {"fault": "it was NaN"}}),
            ("error", None, None),
        ),
        (False, row(None, ending="terminated"), ("ok", None, None)),
    ],
)
def test_success_is_judged_from_the_stored_number(study, success, stored, expected):
    judge = Judge(plan_with(study, success=success), "reach")
    measured, judged = judge.measure(stored), judge.judged(stored)
    assert (measured.status, measured.success, measured.failure) == expected
    assert (judged.status, judged.success) == expected[:2]


def test_only_what_the_study_names_is_lacking(study):
    def lacking(stored, **keys):
        judge = Judge(plan_with(study, **keys), "reach")
        return judge.lacking(stored, judge.named)

    old = Stored("ok", True, 0)
    assert not lacking(old)
    assert lacking(old, measures={"near": DISTANCE}, milestones=["x"]) == {"near", "progress"}
    assert not lacking(row(), milestones=["grasped"])
    study.config["compare"] = {"measures": ["success", "steps", "roughness"]}
    assert (lacking(old), lacking(row())) == ({"roughness"}, set())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"success": True}, "must be a key of `info`"),
        ({"success": {"measure": "return"}}, "give `at_least` or `at_most`"),
        ({"success": {"measure": "return", "atleast": 1}}, "Did you mean 'at_least'"),
        ({"success": {"measure": "return", "at_least": 2, "at_most": 1}}, "nothing could succeed"),
        ({"success": {"measure": "retrun", "at_least": 1}}, "Did you mean 'return'"),
        ({"measures": {"Steps": {"info": "x"}}}, "already have a column 'steps'"),
        ({"measures": {"a>b": {"info": "x"}}}, "can't name a column"),
        ({"measures": {"x": {"take": "max"}}}, "exactly one of `info` and `python`"),
        ({"measures": {"x": {"info": "x", "tak": "max"}}}, "Did you mean 'take'"),
        ({"measures": {"x": {"info": "x", "range": [1, 0]}}}, "low end first"),
    ],
)
def test_refusals(study, keys, message):
    with pytest.raises(JostleError, match=message):
        plan_with(study, **keys)


def test_refusals_that_span_keys(study):
    study.config["compare"] = {"measures": ["roughnes"]}
    study.config["scenes"]["other"] = REACH | {"measures": {"near": {"info": "x"}}}
    with pytest.raises(JostleError, match=r"(?s)Did you mean 'roughness'.*shares a column"):
        plan_with(study, measures={"near": DISTANCE})

    study = Study(study.folder, [{"id": name, "scene": name} for name in ("reach", "twin")])
    study.config["scenes"]["twin"] = REACH | {"measures": {"near": DISTANCE}}
    (twins,) = study.draft().faults
    assert "'reach' and 'twin' have the same episodes" in twins

    study = Study(study.folder, [dropping({"search": [0.1, 1]})])
    study.config["scenes"]["reach"] |= {"success": False, "measures": {"x": {"python": "no:f"}}}
    search, module = study.draft().faults
    assert "has `success: false`" in search
    assert "there is no module 'no'" in module


def test_a_replay_takes_the_scenes_resources_and_none_of_the_policys(study):
    study.config["policies"]["a"] |= {"resources": {"gpu": 1}}
    plan = plan_with(study, measures={"near": DISTANCE}, resources={"mem_mb": 500})
    index = {episode.id: row() for episode in plan.fixed_episodes()}
    found = tally(plan, Outcomes(index, Surroundings(plan, study.folder, study.results)))
    (shard,) = pack_replays(plan, found, slots=4)
    assert (found.to_simulate, shard.count, shard.resources()) == (0, 3, {"mem_mb": 500})


def test_two_thresholds_on_the_same_episodes_are_refused(tmp_path):
    scenes = {
        name: REACH | {"success": {"measure": "steps", "at_most": most}}
        for name, most in (("easy", 15), ("hard", 5))
    }
    study = Study(tmp_path, [{"id": name, "scene": name} for name in scenes], scenes=scenes)
    (fault,) = study.draft().faults
    assert "'easy' and 'hard' have the same episodes" in fault
