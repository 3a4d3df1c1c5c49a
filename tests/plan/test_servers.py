import subprocess
import sys

import pytest

from jostle.plan.launch import policy_request
from jostle.plan.servers import declared_policies
from jostle.plan.setups import policy_identity
from jostle.policies.servers import client
from jostle.policies.wiring.presets import PRESETS
from jostle.run.policy_checks import check_policies
from jostle.scenes.capabilities import Capabilities
from jostle.store.store import Store
from jostle.study.config import PolicyConfig
from jostle.study.study import read_study
from support.servers import nothing_listening
from support.servers.stand_in import StandIn
from support.studies import REACH, Study, dropping

URL = "ws://127.0.0.1:1"
"""For checks that never connect."""
FIELDS = {
    "states": {"shape": [8], "numeric": True},
    "instruction": {"shape": [], "numeric": False},
    "images.agentview": {"shape": [256, 256, 3], "numeric": True},
}
OFFERED = {("reach", "Lift"): Capabilities(7, 10, [], {"field": FIELDS}, None, True)}
LIFT = {"backend": "robosuite", "tasks": ["Lift"], "state": "robosuite"}


def checked(tmp_path, keys, scene=LIFT, needed=()):
    """The faults and the warnings."""
    protocol = {} if "vla_eval" in keys else {"openpi": URL}
    policies = {"pi": {"version": "v1"} | protocol | keys}
    study = Study(tmp_path, scenes={"reach": scene}, policies=policies)
    (server,) = declared_policies(read_study(study.folder / "config.yaml"))
    plan = study.draft().plan
    setups = [setup for setup in plan.setups if setup.policy in needed]
    faults, warnings = check_policies([server.demands()], OFFERED, setups, Store(study.results))
    return [*server.faults(), *faults], [*server.warnings(plan), *warnings]


def line_of(fault):
    path, line = fault.split(":")[:2]
    with open(path) as file:  # noqa: PTH123
        return file.readlines()[int(line) - 1].strip()


@pytest.mark.parametrize(
    ("keys", "line", "message"),
    [
        ({"openpi": "localhost:8000"}, "openpi", "starts with ws://"),
        ({"openpi": "http://localhost:8000"}, "openpi", "starts with ws://"),
        ({"openpi": "ws://localhost:80000"}, "openpi", "starts with ws://"),
        ({"openpi": "ws://local..host"}, "openpi", "starts with ws://"),
        ({"vla_eval": "ws://[::1"}, "vla_eval", "starts with ws://"),
        ({"openpi": "ws://me:secret@localhost"}, "openpi", "can't hold a password"),
        ({"openpi": "ws://localhost:{port}"}, "openpi", "Add `serve`"),
        ({"serve": "run --port {port}"}, "openpi", "the URL's port is {port}"),
        ({"openpi": "ws://localhost:{port}", "serve": "run"}, "serve", "listen on {port}"),
        ({"api_key_env": "sk-secret"}, "api_key_env", "never the key itself"),
        ({"preset": "openpi-libero"}, "preset", "Did you mean 'libero'?"),
        ({"preset": "libero"}, "preset", "no field 'images.robot0_eye_in_hand', since its `cam"),
        ({"inputs": {"x": "state"}}, "x", "Did you mean 'states'?"),
        ({"inputs": {"group": {"x": 3}}}, "x", "input 'group.x': `from` must be a field"),
        ({"inputs": {"x": {}}}, "x", "name a field"),
        ({"chunk_size": 4}, "chunk_size", "set `replan`"),
        ({"inputs": {"x": {"from": "states", "if_asked": "y"}}}, "x", "only vla-eval's servers"),
        ({"inputs": {"x": None}}, "inputs", "sends nothing"),
        ({"inputs": {"x": {"value": 1, "size": 3}}}, "x", "nothing else"),
        ({"inputs": {"x": {"from": "states", "index": [1]}}}, "x", "Did you mean 'indices'?"),
        ({"inputs": {"x": {"from": "states", "indices": [8]}}}, "x", "has 8 numbers"),
        ({"inputs": {"x": {"from": "states", "dtype": ["object"]}}}, "x", "float32 or float64"),
        ({"inputs": {"x": {"from": "states", "flip": "both"}}}, "x", "no picture in 'states'"),
        ({"inputs": {"x": ["states", "instruction"]}}, "x", "Only numbers can be joined"),
        ({"inputs": {"x": {"from": "images.agentview", "flip": True}}}, "x", "horizontal, vert"),
        ({"inputs": {"x": {"from": "images.agentview", "size": [2, 3]}}}, "x", "{width, height}"),
        ({"inputs": {"x": {"from": "images.agentview", "size": 10**6}}}, "x", "1 to 4096"),
        ({"inputs": {"x": {"from": "images.agentview", "stretch": True}}}, "x", "needs a `size`"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, keys, line, message):
    (fault,), _ = checked(tmp_path, keys)
    assert message in fault
    assert line_of(fault).startswith(f"{line}:")
    assert "secret" not in fault


ONE_CAMERA = {"preset": "libero", "inputs": {"observation/wrist_image": None}}


def test_a_preset_needs_its_protocol_and_its_rotation_convention(tmp_path):
    assert checked(tmp_path, ONE_CAMERA) == ([], [])
    (fault,), _ = checked(tmp_path, ONE_CAMERA, LIFT | {"state": "canonical"})
    assert "Give the scene `state: robosuite`" in fault
    (fault,), _ = checked(tmp_path, {"preset": "robotwin"})
    assert "no preset 'robotwin' for `openpi` servers" in fault


def test_vla_eval_on_a_benchmark_must_name_a_preset_or_match_it(tmp_path):
    def said(**keys):
        scene = {"backend": "libero", "options": {"suite": "libero_goal"}, "tasks": [0]}
        policy = {"vla_eval": URL, "version": "v1"} | keys
        draft = Study(tmp_path, scenes={"reach": scene}, policies={"pi": policy}).draft()
        return [[s for s in each if "preset" in s] for each in (draft.faults, draft.warnings)]

    (fault,), () = said()
    assert "Add `preset: libero`" in fault
    mirrored = {"from": "images.robot0_eye_in_hand", "flip": "horizontal"}
    upright = {"images": {"agentview": "images.agentview", "hand": mirrored}}
    (), (turned, named) = said(inputs=upright)
    assert "as `images.agentview`, with `flip: horizontal`" in turned
    assert "as `images.wrist`" in named
    assert said(inputs={"images": {"wrist": mirrored}}) == [[], []]
    assert said(preset="libero") == said(preset="none") == [[], []]
    assert said(preset="none", inputs=upright) == [[], []]


def test_a_preset_warns_of_pictures_of_another_size(tmp_path):
    small = LIFT | {"cameras": {"agentview": {"width": 128, "height": 128}}}
    _, (warning,) = checked(tmp_path, ONE_CAMERA, small)
    assert "at 256 × 256, and scene 'reach' renders 'agentview' at 128 × 128" in warning


def test_a_server_and_its_key_are_needed_only_for_missing_episodes(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "PAUSES_S", ())
    monkeypatch.delenv("POLICY_KEY", raising=False)
    with nothing_listening() as url:
        keys = {"openpi": url, "api_key_env": "POLICY_KEY"}
        assert checked(tmp_path, keys) == ([], [])
        for key, message in [("", "isn't set"), ("a\nb", "one line"), ("k", "nothing listens")]:
            monkeypatch.setenv("POLICY_KEY", key)
            (fault,), _ = checked(tmp_path, keys, needed=["pi"])
            assert message in fault
    with StandIn(key="k") as server:
        assert checked(tmp_path, keys | {"openpi": server.url}, needed=["pi"]) == ([], [])


def test_one_server_under_two_versions_at_once_gets_a_warning(tmp_path):
    with StandIn() as server:
        old = {"openpi": server.url, "version": "old"}
        policies = {"old": old, "eager": old | {"replan": 1}, "new": old | {"version": "new"}}
        study = Study(tmp_path, policies=policies, baseline="old")
        draft = study.draft()

        def check(*needed):
            setups = [setup for setup in draft.plan.setups if setup.policy in needed]
            return check_policies(draft.policies, {}, setups, Store(study.results))

        assert check("old", "eager") == check("new") == ([], [])
        (), (warning,) = check("old", "new")
    assert "policy 'new': it has the server of 'old' and another `version`" in warning


def test_what_a_vla_eval_server_asks_for_and_wont_get_is_a_fault(tmp_path):
    asked = ["send_wrist_image", "send_state", "quat_no_antipodal", "absolute_action"]
    lacking = {"images": {"agentview": "images.agentview"}, "proprio": "states"}
    whole = {"images": dict.fromkeys("ab", "images.agentview"), "states": "states"}
    with StandIn("vla_eval", needs=dict.fromkeys(asked, True)) as server:
        keys, canonical = {"vla_eval": server.url}, LIFT | {"state": "canonical"}
        (fault,), _ = checked(tmp_path, keys | {"inputs": lacking}, canonical, ["pi"])
        (left,), _ = checked(tmp_path, keys | {"inputs": whole}, LIFT, ["pi"])
        exempt = keys | {"inputs": whole, "ignore_greeting": ["absolute_action"]}
        assert checked(tmp_path, exempt, LIFT, ["pi"]) == ([], [])
    assert all(f"expects {name}=True" in fault for name in asked)
    assert [name for name in asked if name in left] == ["absolute_action"]


def identity(**keys):
    return policy_identity(PolicyConfig(**{"openpi": URL, "version": "v1"} | keys))


def test_a_preset_has_the_identity_of_its_keys_spelled_out():
    spelled = dict(reversed(PRESETS["openpi"]["libero"].inputs.items()))
    spelled["prompt"] = {"from": ["instruction"], "channels_first": False}
    elsewhere = {"openpi": "ws://localhost:{port}", "serve": "run {port}", "api_key_env": "KEY"}
    assert identity(preset="libero") == identity(preset="libero", replan=5, **elsewhere)
    assert identity(preset="libero") == identity(inputs=spelled, replan=5)
    assert identity(preset="none", ignore_greeting=["step"]) == identity()


def test_a_queue_changes_only_the_ids_of_episodes_with_perturbed_observations(tmp_path):
    push = {"id": "late", "scene": "reach", "perturbations": [{"type": "drop_action"}]}

    def planned(**keys):
        policy = {"vla_eval": URL, "version": "v1"} | keys
        draft = Study(tmp_path, [dropping(0.5), push], policies={"pi": policy}, seeds=1).draft()
        ids = {each.cell.condition: each.id for each in draft.plan.fixed_episodes()}
        return ids, sum("`chunk_size`" in warning for warning in draft.warnings)

    (before, warnings), (after, later_warnings) = planned(), planned(chunk_size=4)
    assert before.keys() == {"clean", "drop", "late"}
    assert [name for name in before if before[name] != after[name]] == ["drop"]
    assert planned(chunk_size=1) == (before, 0)
    assert (warnings, later_warnings) == (1, 0)


def test_whatever_changes_the_request_changes_the_identity(monkeypatch):
    pictures = {"top": "images.top", "wrist": "images.wrist"}
    identities = [
        identity(),
        identity(version="v2"),
        identity(openpi=None, vla_eval=URL),
        identity(preset="libero"),
        identity(preset="libero", replan=10),
        identity(openpi=None, vla_eval=URL, preset="libero"),
        identity(openpi=None, vla_eval=URL, inputs=PRESETS["vla_eval"]["libero"].inputs),
        identity(**ONE_CAMERA),
        identity(inputs={"images": pictures}),
        identity(inputs={"images": dict(reversed(pictures.items()))}),
    ]
    monkeypatch.setattr("jostle.plan.servers.REVISION", 1000)
    identities.append(identity())
    assert len(set(map(repr, identities))) == len(identities)


def test_a_worker_is_told_the_port_the_task_and_the_time_limit(tmp_path):
    keys = {"vla_eval": "ws://localhost:{port}/v1", "serve": "run {port}", "version": "v1"}
    scene = REACH | {"options": {"suite": "libero_goal"}}
    study = Study(tmp_path, scenes={"reach": scene}, policies={"pi": keys}, episode_timeout_s=60)
    plan = study.draft().plan
    settings = policy_request(plan, plan.setups[0], 8123)["settings"]
    assert settings["vla_eval"] == "ws://localhost:8123/v1"
    assert settings["task"] == {"name": "toy_envs:Reach-v0", "suite": "libero_goal"}
    assert settings["timeout_s"] == 30


def test_an_interpreter_without_the_libraries_is_refused(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    (tmp_path / "my_scene.py").touch()
    scene = {"backend": "my_scene:Scene", "tasks": ["t"], "interpreter": "bare/bin/python"}
    policies = {"pi": {"openpi": URL, "version": "v1"}}
    (fault,) = Study(tmp_path, scenes={"reach": scene}, policies=policies).draft().faults
    assert "bare/bin/python -m pip install 'websockets>=15' msgpack" in fault
