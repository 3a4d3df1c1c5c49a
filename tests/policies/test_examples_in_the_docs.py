"""Every example in docs/policies.md, from its YAML to an episode."""

import os
import re
import sys
from base64 import b64decode
from contextlib import closing

import numpy as np
import pytest
from ruamel.yaml import YAML

from jostle.policies.wiring.inputs import read_inputs
from jostle.policies.wiring.shown import Shown, as_tree
from jostle.run.player import Player
from support.dial import Dial
from support.docs import ROOT, blocks, write_files
from support.episodes import play
from support.servers import STAND_IN
from support.servers.stand_in import StandIn
from support.studies import Study

PAGE = "docs/policies.md"
PYTHON, HOSTED, WIRED, OPENPI, VLA_EVAL, SERVED = (
    YAML(typ="safe").load(block)["policies"] for block in blocks(PAGE, "yaml")
)
CAMERAS = {name: {"width": 256, "height": 256} for name in ("agentview", "robot0_eye_in_hand")}
LIFT = {
    "backend": "robosuite",
    "tasks": ["Lift"],
    "max_steps": 6,
    "state": "robosuite",
    "cameras": CAMERAS,
}


def episode(study):
    draft = study.draft()
    assert draft.faults + draft.warnings == []
    with closing(Player(draft.plan, study.folder, study.results)) as player:
        outcome = player.play(next(draft.plan.fixed_episodes()))
    assert outcome["status"] == "ok", outcome["reason"]
    return outcome


@pytest.mark.parametrize("policies", [PYTHON, HOSTED])
def test_the_python_class(tmp_path, policies):
    write_files(PAGE, tmp_path)
    np.save(tmp_path / "weights.npy", -4 * np.eye(2))
    (tmp_path / ".envs").mkdir()
    (tmp_path / ".envs/mine").symlink_to(sys.prefix)
    assert episode(Study(tmp_path, policies=policies))["success"]


@pytest.mark.slow
def test_the_wired_class(tmp_path):
    (tmp_path / "my_policy.py").write_text(
        "class Policy:\n def act(self, o):\n"
        "  assert [each.shape for each in o.values()] == [(2, 128, 128, 3), (2, 9)]\n"
        "  return [0] * 6 + [1]"
    )
    outcome = episode(Study(tmp_path, scenes={"reach": LIFT}, policies=WIRED))
    assert np.frombuffer(b64decode(outcome["actions"]))[6] == -1


class Gradient(Dial):
    """Its pictures differ by row, column and channel, and its action has a gripper."""

    action_size = 3

    def render(self, camera):
        return super().render(camera) + np.arange(48, dtype=np.uint8).reshape(4, 4, 3)


class Trained:
    """Acts on `front` and `side` as `seen` changes them. `sent` changes its action."""

    def __init__(self, seen=lambda front, side: (front, side), sent=lambda g: g, chunk=1):
        self.seen, self.sent, self.chunk = seen, sent, chunk

    def reset(self, seed):
        pass

    def act(self, observation):
        front, side = self.seen(observation["images.front"], observation["images.side"])
        gripper = np.sign(observation["states"][0] - 2.5)
        return [[front[0, 0, 0], side[0, 0, 0], self.sent(gripper)]] * self.chunk


def test_each_repair_undoes_its_mistake():
    mistaken = [
        Trained(seen=lambda front, side: (front[:, ::-1], side)),
        Trained(seen=lambda front, side: (front[..., ::-1], side)),
        Trained(seen=lambda front, side: (side, front)),
        Trained(sent=lambda gripper: -gripper),
        Trained(sent=lambda gripper: (gripper + 1) / 2),
        Trained(chunk=4),
    ]
    table = (ROOT / PAGE).read_text(encoding="utf-8").split("| give it |")[1].split("\n\n")[0]
    repairs = [YAML(typ="safe").load(f"{{{keys}}}") for keys in re.findall(r"`(.*)` \|", table)]
    right = play(Gradient(4), Trained()).actions
    for policy, keys in zip(mistaken, repairs, strict=True):
        assert play(Gradient(4), policy).actions != right
        assert play(Gradient(4), policy, **keys).actions == right


@pytest.mark.slow
@pytest.mark.parametrize(
    ("protocol", "example", "last_key", "calls"),
    [("openpi", OPENPI, "prompt", 2), ("vla_eval", VLA_EVAL, "task_description", 1)],
)
def test_a_running_server(tmp_path, monkeypatch, protocol, example, last_key, calls):
    monkeypatch.setenv("POLICY_KEY", "a-key")
    with StandIn(protocol, lambda observation: {"actions": np.zeros((10, 7))}) as server:
        policies = {name: keys | {protocol: server.url} for name, keys in example.items()}
        episode(Study(tmp_path, scenes={"reach": LIFT}, policies=policies))
    assert [list(observation)[-1] for observation in server.observations] == [last_key] * calls


@pytest.mark.slow
def test_a_served_server(tmp_path, monkeypatch):
    uv = tmp_path / "openpi" / "uv"
    uv.parent.mkdir()
    uv.write_text(f'#!/bin/sh\nshift 4\nexec {STAND_IN} --idle 7 "$@"\n')
    uv.chmod(0o755)
    monkeypatch.setenv("PATH", f"{uv.parent}:{os.environ['PATH']}")
    assert episode(Study(tmp_path, scenes={"reach": LIFT}, policies=SERVED))["steps"] == 6


def test_the_table_of_inputs():
    table = (ROOT / PAGE).read_text(encoding="utf-8").split("| a key's value")[1].split("\n\n")[0]
    rules = [YAML(typ="safe").load(text) for text in re.findall(r"^\| `(.*?)`", table, re.M)]
    inputs = read_inputs({str(place): rule for place, rule in enumerate(rules)})
    assert [fault for each in inputs for fault in each.faults()] == []
    observation = {
        "states": np.zeros(8),
        "robot0_joint_pos": np.zeros(7),
        "robot0_gripper_qpos": np.zeros(2),
        "images.agentview": np.zeros((64, 64, 3), np.uint8),
    }
    shapes = [np.shape(value) for value in Shown(as_tree(inputs), [observation]).values()]
    assert shapes == [(8,), (9,), (3,), *[(64, 64, 3)] * 2, (3, 224, 224), (240, 320, 3), (), (8,)]
