"""`jostle diagnose` as a user runs it. tests/plan/test_repairs.py tries every fault."""

import json
import sys
import textwrap

import pytest
from ruamel.yaml import YAML

from support.servers.stand_in import StandIn
from support.studies import TOY, Study

pytestmark = pytest.mark.slow
CAMERAS = {name: {"width": 16, "height": 16} for name in ("front", "wrist")}
TABLE = {"backend": "toy_sights:Table", "tasks": ["table"], "cameras": CAMERAS}
PLAIN = [{"id": "plain", "scene": "table"}]


def diagnosed(study, *arguments):
    printed = study.jostle("diagnose", "--json", "found.json", *arguments)
    return printed, json.loads((study.folder / "found.json").read_text())


def test_a_served_policy_is_repaired_by_the_lines_that_it_prints(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(TOY)
    from toy_sights import Sighted

    (policy := Sighted()).reset(0)

    def act(message):
        pictures = {"images.front": message["scene"][:, ::-1], "images.wrist": message["hand"]}
        return {"actions": policy.act(pictures | {"states": message["state"]})}

    with StandIn(policy=act) as server:
        inputs = {"scene": "images.front", "hand": "images.wrist", "state": "states"}
        served = {"openpi": server.url, "version": "1", "inputs": inputs}
        scenes = {"table": TABLE | {"state": "robosuite"}}
        study = Study(tmp_path / "study", PLAIN, scenes=scenes, policies={"vla": served})
        study.jostle("run")
        latest = study.results.latest.resolve()
        printed, found = diagnosed(study)
        assert found["repairs"] == [
            "images.front flipped horizontally",
            "states in the canonical rotation convention",
        ]
        assert (found["before"]["successes"], found["after"]["successes"]) == (0, 20)
        assert study.results.latest.resolve() == latest

        study.jostle("prune", "--yes")
        asked = len(server.observations)
        assert diagnosed(study)[1] == found
        assert len(server.observations) == asked

        lines = YAML(typ="safe").load(textwrap.dedent(printed[printed.index("scenes:") :]))
        assert lines == {
            "scenes": {"table": found["scene_keys"]},
            "policies": {"vla": found["policy_keys"]},
        }
        scenes["table"] |= found["scene_keys"]
        served |= found["policy_keys"]
        study.jostle("run")
        assert [row["success"] for row in study.rows()] == [True] * 3


def test_a_hosted_policy_is_rewired_and_a_slow_one_gets_a_note(tmp_path):
    sighted = {"python": "toy_sights:Sighted"}
    inverted = sighted | {"outputs": {"scale": [1] * 5 + [-1]}, "interpreter": sys.executable}
    scenes = {"table": TABLE, "short": TABLE | {"max_steps": 7}}
    policies = {"inverted": inverted | {"scenes": ["table"]}, "sound": sighted}
    study = Study(tmp_path / "study", PLAIN, scenes=scenes, policies=policies, baseline="sound")
    assert "Name one policy, with --policy" in study.jostle("diagnose", code=2)

    _, found = diagnosed(study, "--policy", "inverted")
    assert found["repairs"] == ["action[5] inverted"]
    printed, found = diagnosed(study, "--policy", "sound", "--scene", "table")
    assert (found["repairs"], found["after"]) == ([], None)
    assert "nothing to repair" in printed
    assert "still making progress" not in printed
    printed, found = diagnosed(study, "--policy", "sound", "--scene", "short", "--episodes", 80)
    assert (found["repairs"], found["after"]) == ([], None)
    assert "images.wrist flipped vertically: 0 of" in printed
    assert "still making progress when the steps ran out" in printed
