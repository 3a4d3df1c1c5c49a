import json
import os
from contextlib import closing

import pytest

from jostle.hashing import content_hash
from jostle.plan.plan import Plan
from jostle.run.player import Player
from support.studies import REACH, Study, dropping, walker


def ids(study):
    draft = study.draft()
    assert draft.faults == []
    found = {}
    for episode in draft.plan.fixed_episodes():
        found.setdefault(episode.setup.policy, set()).add(episode.id)
    return found


@pytest.fixture
def study(tmp_path):
    (tmp_path / "weights.bin").write_bytes(b"one")
    (tmp_path / "other.py").write_text("from helper import Policy\n")
    (tmp_path / "helper.py").write_text("class Policy: ...\n")
    policies = {"a": walker("a", gain=1), "b": {"python": "other:Policy", "files": ["weights.bin"]}}
    return Study(tmp_path, [dropping({"sweep": [0.2, 0.5]})], policies=policies, baseline="a")


def test_names_order_and_spelling_change_nothing(study):
    before = ids(study)
    b = study.config["policies"]["b"]
    study.config |= {
        "scenes": {"walk": {"success_at": "first", **REACH, "resources": {"mem_mb": 9}}},
        "policies": {"y": b | {"workers": 1}, "x": walker("a", gain=1.0) | {"on_error": "retry"}},
        "baseline": "y",
    }
    spelled = {"probability": {"sweep": [0.5, 0.2]}, "args": {"fill": "zeros"}, "at_step": 0.0}
    perturbation = spelled | {"target": ["states"], "type": "drop_observation"}
    study.sets = [{"id": "renamed", "scene": "walk", "perturbations": [perturbation]}]
    assert ids(study) == {"x": before["a"], "y": before["b"]}


def test_a_window_is_the_same_by_its_end_or_by_its_length(study):
    study.sets[0]["perturbations"][0] |= {"at_step": 2, "until_step": 5}
    before = ids(study)
    study.sets[0]["perturbations"][0] |= {"until_step": None, "for_steps": 3}
    assert ids(study) == before


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("weights.bin", "b"),
        ("other.py", "b"),
        ("helper.py", "b"),
        ("toy_policy.py", "a"),
        ("toy_envs.py", "ab"),
    ],
)
def test_an_edit_changes_the_episodes_that_depend_on_it(study, file, changed):
    before = ids(study)
    with (study.folder / file).open("a") as edited:
        edited.write("x = 1\n")
    for policy, after in ids(study).items():
        assert after.isdisjoint(before[policy]) if policy in changed else after == before[policy]


def test_a_level_or_a_seed_adds_only_itself_and_clean_runs_join(study):
    before = ids(study)["a"]
    study.sets = [dropping({"sweep": [0.1, 0.2, 0.5]})]
    assert len(ids(study)["a"] - before) == 3
    study.sets = [dropping({"sweep": [0.2, 0.5]}, seeds=4)]
    assert len(ids(study)["a"] - before) == 3
    study.sets = [{"id": "only-clean", "scene": "reach"}]
    assert ids(study)["a"] < before


def test_a_moved_study_keeps_its_ids_and_a_policys_path_counts_by_content(study, tmp_path_factory):
    moved = tmp_path_factory.mktemp("moved") / "study"
    before = ids(study)
    study.folder = study.folder.rename(moved)
    (moved / "old").mkdir()
    for name in ("other.py", "helper.py"):
        (moved / "old" / name).write_text((moved / name).read_text())
    study.config["policies"]["b"]["path"] = "old"
    assert ids(study) == before
    (moved / "old" / "helper.py").write_text("class Policy: older = True\n")
    assert ids(study)["b"] != before["b"]


def test_an_id_is_the_hash_of_canonical_json_and_follows_from_plan_json(study):
    plan = study.draft().plan
    episodes = list(plan.fixed_episodes())
    last, scenario = episodes[-1], episodes[-1].scenario
    parts = {"scenario": scenario.id, "seed": last.seed, "effects": scenario.effects}
    assert last.id == content_hash(parts | {"setup": content_hash(last.setup.identity.stored)})
    reread = Plan.from_json(json.loads(json.dumps(plan.to_json())))
    assert [e.id for e in reread.fixed_episodes()] == [e.id for e in episodes]


def test_ids_and_seeds_are_those_that_stored_results_have(study):
    """A change here makes every user simulate everything again."""
    scenario_id, scenario = list(study.draft().plan.scenarios.items())[-1]
    assert (scenario.base[:16], scenario_id[:16], scenario.effects[:16]) == (
        "0e999299e59ff92e",
        "f072fffe4f86de8f",
        "292597fdb4eead2c",
    )
    assert scenario.start(2).seed == 2147292449


def test_a_new_step_loop_changes_every_id(study, monkeypatch):
    before = ids(study)
    monkeypatch.setattr("jostle.episode.rollout.REVISION", 2)
    assert before["a"].isdisjoint(ids(study)["a"])


def test_a_stream_is_part_of_the_id_unless_it_is_the_default(study):
    def with_stream(stream):
        study.sets[0]["perturbations"][0]["stream"] = stream
        return ids(study)

    before = ids(study)
    assert with_stream(0) == before != with_stream(1)


def test_a_robotwin_tasks_code_and_config_are_part_of_its_identity(tmp_path):
    files = [
        "envs/lift_pot.py",
        "envs/_base_task.py",
        "task_config/demo_clean.yml",
        "envs/other.py",
    ]
    for name in files:
        (tmp_path / "twin" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "twin" / name).write_text("edited: 0")
    scene = {"backend": "robotwin", "tasks": ["lift_pot"], "options": {"root": "twin"}}
    study, changed = Study(tmp_path, scenes={"reach": scene}), []
    for name in files:
        before = ids(study)
        (tmp_path / "twin" / name).write_text("edited: 1")
        changed.append(ids(study) != before)
    assert changed == [True, True, True, False]


def test_the_module_behind_an_entry_point_is_part_of_the_scenes_source(study):
    (study.folder / "registry.py").write_text('register("Far-v0", entry_point="far:Far")\n')
    (study.folder / "far.py").write_text("class Far: ...\n")
    study.config["scenes"]["reach"]["tasks"] = ["registry:Far-v0"]
    before = ids(study)["a"]
    (study.folder / "far.py").write_text("class Far: goal = 2\n")
    assert ids(study)["a"].isdisjoint(before)


def test_an_edit_that_keeps_a_files_size_and_time_is_the_code_that_runs(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    study = Study(tmp_path, policies={"a": {"python": "edited:Policy"}})
    for sign, succeeds in (("-", True), ("+", False)):
        source = tmp_path / "edited.py"
        source.write_text(f"class Policy:\n def act(self, seen): return {sign}9 * seen['states']")
        os.utime(source, (1e9, 1e9))
        plan = study.draft().plan
        episode = next(plan.fixed_episodes())
        with closing(Player(plan, tmp_path, study.results)) as player:
            assert player.play(episode)["success"] is succeeds
