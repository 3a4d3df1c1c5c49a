"""A server is held to the greeting that its stored episodes met."""

import json
import shlex
from contextlib import closing

import pytest

from jostle.errors import JostleError
from jostle.run.greetings import unmet_needs
from jostle.run.player import Player
from jostle.study.config import PolicyConfig, SceneConfig
from support.servers import STAND_IN
from support.servers.stand_in import StandIn
from support.studies import REACH, Study

CHANGE = "`step` was 1000 and is 2000"


def test_a_greeting_that_changes_between_two_episodes_stops_the_job(tmp_path):
    with StandIn(greeting={"step": 1000, "uptime": 1}) as server:
        study = Study(tmp_path, policies={"a": {"openpi": server.url, "version": "v1"}})
        plan = study.draft().plan
        first, second, third = plan.fixed_episodes()
        with closing(Player(plan, tmp_path, study.results)) as player:
            assert json.loads(player.play(first)["greeting"])["entries"] == {"step": 1000}
            server.greeting["uptime"] = 2
            assert player.play(second)["success"]
            server.greeting["step"] = 2000
            with pytest.raises(JostleError, match=CHANGE):
                player.play(third)


@pytest.mark.slow
def test_a_run_is_refused_until_the_change_is_given_a_version_or_ignored(tmp_path):
    with StandIn("vla_eval", greeting={"step": 1000}) as server:
        keys = {"vla_eval": server.url, "version": "v1"}
        study = Study(tmp_path, policies={"a": keys}, seeds=1)
        study.jostle("run", "--cores=1")
        server.greeting["step"], contacts = 2000, len(server.authorizations)
        study.jostle("run", "--cores=1")
        assert len(server.authorizations) == contacts

        study.config["seeds"], seen = 2, len(server.observations)
        for command in (["plan"], ["run", "--cores=1"]):
            output = " ".join(study.jostle(*command, code=2).split())
            assert CHANGE in output
            assert 'ignore_greeting: ["step"]' in output
        assert len(server.observations) == seen
        keys["ignore_greeting"] = ["step"]
        assert "1 episode to simulate" in study.jostle("plan")
        keys |= {"ignore_greeting": [], "version": "v2"}
        assert "2 episodes to simulate" in study.jostle("plan")


@pytest.mark.slow
def test_serve_starts_once_for_all_tasks_and_is_held_to_its_greeting(tmp_path):
    def serve(step):
        greeting = shlex.quote(json.dumps({"step": step}))
        return f"echo >> starts; {STAND_IN} --port {{port}} --greeting {greeting}"

    scene = REACH | {"tasks": ["toy_envs:Reach-v0", "again:Again-v0"], "max_steps": 3}
    keys = {"openpi": "ws://127.0.0.1:{port}", "version": "v1", "workers": 2}
    study = Study(tmp_path, scenes={"reach": scene}, policies={"a": keys}, seeds=2)
    (tmp_path / "again.py").write_text(
        "import gymnasium, toy_envs\n"
        "gymnasium.register('Again-v0', gymnasium.spec('Reach-v0').entry_point)\n"
    )
    keys["serve"] = serve(1000)
    study.jostle("run", "--cores=2")
    assert [row["status"] for row in study.rows()] == ["ok"] * 4
    assert (tmp_path / "starts").read_text() == "\n"
    keys["serve"], study.config["seeds"] = serve(2000), 3
    assert CHANGE in " ".join(study.jostle("run", "--cores=2", code=2).split())
    assert sorted(row["status"] for row in study.rows()) == ["error"] * 2 + ["ok"] * 4


GR00T = {"send_state": True, "max_episode_steps": 300, "success_mode": "accumulate"}
OFT = {"env_seed": 0, "quat_no_antipodal": True, "send_wrist_image": True, "send_state": True}


@pytest.mark.parametrize(
    ("needs", "preset", "scene", "unmet"),
    [
        ({"seed": 0}, "libero", {"state": "robosuite"}, None),
        (OFT, "libero", {"state": "robosuite"}, None),
        (OFT, "libero", {}, "`state: robosuite`"),
        (GR00T, "libero", {}, None),
        (GR00T, "libero", {"state": "robosuite"}, "`state: canonical`"),
        ({"absolute_action": True}, "libero", {}, "absolute_action=True"),
        ({"send_state": True}, "robotwin", {}, None),
        ({"send_wrist_image": True}, None, {}, "wrist camera"),
        ({"send_video_history": True}, None, {}, "no such setting"),
        ({"control_mode": "pose"}, None, {"options": {"control_mode": "pose"}}, None),
    ],
)
def test_what_vla_evals_servers_ask_for_is_given_or_refused(needs, preset, scene, unmet):
    greeting = {f"observation_params.{name}": value for name, value in needs.items()}
    keys = PolicyConfig(vla_eval="ws://127.0.0.1:1", version="v1", preset=preset)
    faults = list(unmet_needs(greeting, keys, SceneConfig(backend="libero", **scene)))
    assert [unmet in fault for fault in faults] == ([True] if unmet else [])
