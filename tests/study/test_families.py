"""One declared policy that stands for a sweep's values, or for a training run's checkpoints."""

import pytest

from jostle.errors import JostleError
from jostle.study.requests import HuntRequest
from jostle.study.scenarios import HuntOptions
from jostle.study.study import read_scenes, read_study
from support.studies import Study, walker

RUN = walker("runs/m_{checkpoint}.txt") | {"files": ["runs/m_{checkpoint}.txt"]}


def study_of(tmp_path, policies, saved=(), **config):
    study = Study(tmp_path / "a [study]", policies=policies, **config)
    for name in saved:
        (study.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (study.folder / name).write_text(name)
    return study


def read(study):
    return read_study(study.folder / "config.yaml")


def test_sweeps_give_a_policy_for_each_combination(tmp_path):
    swept = walker("a", gain={"sweep": [1, 2.5]}) | {"replan": {"sweep": [5, 10]}}
    config = read(study_of(tmp_path, {"a": swept})).config
    assert {name: (keys.replan, keys.args["gain"]) for name, keys in config.policies.items()} == {
        "a/replan=5,gain=1": (5, 1),
        "a/replan=5,gain=2.5": (5, 2.5),
        "a/replan=10,gain=1": (10, 1),
        "a/replan=10,gain=2.5": (10, 2.5),
    }
    assert config.baseline == "a/replan=5,gain=1"


def test_a_member_has_the_identity_of_the_policy_written_out(tmp_path):
    by_hand = walker("runs/m_7.txt", gain=2) | {"files": ["runs/m_7.txt"], "replan": 3}
    family = RUN | {"args": RUN["args"] | {"gain": {"sweep": [2]}}, "replan": {"sweep": [3]}}
    study = study_of(tmp_path, {"a": family, "b": by_hand}, ["runs/m_7.txt"], baseline="a")
    plan = study.draft().plan
    assert [each.policy for each in plan.setups] == ["a/7,replan=3,gain=2", "b"]
    assert plan.setups[0].identity == plan.setups[1].identity
    assert plan.config.runs == {"a/replan=3,gain=2": {"7": "a/7,replan=3,gain=2"}}
    assert plan.config.baseline == "a/7,replan=3,gain=2"


def test_checkpoints_come_in_natural_order_without_links_to_each_other(tmp_path):
    names = [f"runs/m_{name}.txt" for name in ("100", "9", "final", "20")]
    study = study_of(tmp_path, {"run": RUN}, [*names, "runs/m_5.log"])
    (study.folder / "runs/m_last.txt").symlink_to("m_100.txt")
    config = read(study).config
    assert [*config.policies] == ["run/9", "run/20", "run/100", "run/final"]
    assert config.baseline == "run/9"
    assert config.policies["run/20"].files == ["runs/m_20.txt"]


def test_a_checkpoint_may_be_a_folder_in_the_path_of_each_task(tmp_path):
    saved = ["2/lift.onnx", "2/push.onnx", "10/lift.onnx", "logs/text"]
    config = read(study_of(tmp_path, {"run": {"onnx": "{checkpoint}/{task}.onnx"}}, saved)).config
    assert [keys.onnx for keys in config.policies.values()] == ["2/{task}.onnx", "10/{task}.onnx"]


def test_args_that_only_resemble_a_family_reach_the_class_as_they_are(tmp_path):
    keys = walker("{checkpoint}.pt", log={"sweep": "abc"}, other={"sweep": [1], "of": 2})
    assert read(study_of(tmp_path, {"a": keys})).config.policies["a"].args == keys["args"]


@pytest.mark.parametrize(
    ("policies", "message"),
    [
        ({"a": {"onnx": "runs/n_{checkpoint}.txt"}}, "matches nothing.*m_1.txt"),
        ({"a": RUN | {"args": {}}}, "all of its policies would be the same"),
        ({"a": walker("a") | {"replan": {"sweep": [1, 0]}}}, "`replan` must be a whole number"),
        ({"a": walker("a", gain={"sweep": [1, 1]})}, "`gain` sweeps over the same value twice"),
        ({"a": walker("a", gain={"sweep": []})}, "`gain` must be"),
        ({"a": walker("a", gain={"sweep": {"range": [0, 1], "steps": 1e9}})}, "more than 1,000"),
        ({"a/1": walker("a"), "a": RUN}, "two policies would be called 'a/1'"),
    ],
)
def test_a_bad_family_is_refused_at_its_line(tmp_path, policies, message):
    study = study_of(tmp_path, policies, ["runs/m_1.txt"], baseline="a")
    with pytest.raises(JostleError, match=rf"config.yaml:\d+: policy 'a': .*{message}"):
        read(study)
    assert [*read_scenes(study.folder / "config.yaml").config.scenes] == ["reach"]


def test_a_fault_that_all_members_share_is_said_once(tmp_path):
    study = study_of(
        tmp_path, {"a": RUN | {"python": "nothing:Here"}}, ["runs/m_1.txt", "runs/m_2.txt"]
    )
    assert len(set(study.draft().faults)) == 1


@pytest.mark.parametrize(("name", "hunted"), [("a", ["1", "2"]), ("a/2", ["2"])])
def test_a_hunt_takes_a_family_or_one_member(tmp_path, name, hunted):
    study = study_of(tmp_path, {"a": RUN, "b": walker("b")}, ["runs/m_1.txt", "runs/m_2.txt"])
    request = HuntRequest(HuntOptions(episodes=50), [name], [], [])
    asked = request.study(study.folder / "config.yaml", {})
    assert [*asked.config.policies] == [f"a/{each}" for each in hunted]
    assert [*asked.runs["a"]] == hunted
