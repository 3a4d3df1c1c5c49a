"""Against vla-eval's own server, and openpi's own codec and client."""

import json
import shutil
import subprocess
from contextlib import closing
from urllib.parse import urlsplit

import numpy as np
import pytest

from jostle.policies import lift
from jostle.policies.lift import CameraPolicy, StatePolicy
from jostle.policies.servers.greeting import needs_of
from jostle.run.player import Player
from jostle.scenes import SceneSettings
from jostle.scenes.backends import open_scene
from support.episodes import play
from support.lift import robosuite_scene, weak_grip
from support.servers import HERE, client, play_remotely, published, published_python
from support.servers.plane import plane
from support.servers.stand_in import StandIn
from support.studies import Study

pytestmark = pytest.mark.slow
SIDES = ("head", "left", "right")


@pytest.mark.parametrize("protocol", ["openpi", "vla_eval"])
@pytest.mark.parametrize("policy", [StatePolicy, CameraPolicy])
def test_a_reference_policy_gives_the_same_trajectories_through_a_server(protocol, policy):
    scene = robosuite_scene() if policy is CameraPolicy else robosuite_scene(cameras={})
    with published(protocol, f"{lift.__file__}:{policy.__name__}") as (url, _):
        remote = client(protocol, url)
        for seed, perturbations, success in [(0, [], True), (1, [weak_grip(0.05)], False)]:
            record = play_remotely(scene, remote, perturbations, seed)
            assert record == play(scene, policy(), perturbations, seed)
            assert record.success is success


@pytest.mark.parametrize("protocol", ["openpi", "vla_eval"])
def test_the_clients_run_in_python_3_10_without_jostle(tmp_path, protocol):
    shutil.copy(HERE / "plane.py", tmp_path)
    scene = {
        "backend": "plane:Plane",
        "tasks": ["reach"],
        "max_steps": 20,
        "interpreter": str(published_python()),
    }
    with StandIn(protocol) as server:
        policies = {"remote": {protocol: server.url, "version": "v1"}}
        study = Study(tmp_path, scenes={"reach": scene}, policies=policies)
        plan = study.draft().plan
        with closing(Player(plan, tmp_path, study.results)) as player:
            assert player.play(next(plan.fixed_episodes()))["success"]


def test_vla_evals_buffer_is_emptied_between_episodes_and_its_errors_are_read(tmp_path):
    source = tmp_path / "ramp.py"
    source.write_text(
        "class Ramp:\n"
        "    def act(self, observation):\n"
        "        observation['states']\n"
        "        return [[n / 8] + [0] * 6 for n in range(6)]\n"
    )
    scene = robosuite_scene(max_steps=6, cameras={})
    gone = {"type": "drop_observation", "target": "states", "args": {"fill": "missing"}}
    with published("vla_eval_buffered", f"{source}:Ramp") as (url, _):
        policy = client("vla_eval", url)
        assert needs_of(policy.reach()) == {"send_state": True}
        for _ in range(2):
            actions = np.frombuffer(play_remotely(scene, policy).actions).reshape(6, 7)
            assert (8 * actions[:, 0]).tolist() == [0, 1, 2, 3, 0, 1]
        assert "KeyError: 'states'" in play_remotely(scene, policy, [gone]).reason


def test_vla_evals_queue_is_credited_only_with_the_observations_that_it_used(tmp_path):
    source = tmp_path / "follow.py"
    source.write_text(
        "class Follow:\n"
        "    def act(self, observation):\n"
        "        return [-observation['states']] * 4\n"
    )
    with published("vla_eval_buffered", f"{source}:Follow") as (url, _):
        undeclared = play_remotely(plane(), client("vla_eval", url), [blank(4)])
        policy = client("vla_eval", url, chunk_size=4)
        clean = play_remotely(plane(), policy)
        records = [play_remotely(plane(), policy, [blank(step)]) for step in range(1, 10)]
    assert "Give the policy `chunk_size`" in undeclared.reason
    felt = [record.trajectory_digest != clean.trajectory_digest for record in records]
    assert felt == [step % 4 == 0 for step in range(1, 10)]
    assert [record.status for record in records] == ["ok" if f else "never_fired" for f in felt]


def blank(step):
    drop = {"type": "drop_observation", "target": "states", "args": {"fill": "zeros"}}
    return drop | {"at_step": step, "for_steps": 1}


@pytest.mark.parametrize("asks", [True, False])
def test_vla_evals_presets_send_what_its_harness_does(asks, tmp_path):
    import robosuite

    cameras = ["agentview", "robot0_eye_in_hand"]
    sizes = {name: {"width": 256, "height": 256} for name in cameras}
    scene = open_scene("robosuite", "Lift", SceneSettings(1, sizes))
    stock = robosuite.make("Lift", "Panda", hard_reset=False, seed=0, camera_names=cameras)
    stock.rng.bit_generator.state = np.random.PCG64(0).state
    raw = stock.reset()
    stock.close()
    needs = dict.fromkeys(["send_wrist_image", "send_state"], asks)
    twin = {f"images.{side}_camera": raw["agentview_image"] + n for n, side in enumerate(SIDES)}
    twin |= {"states": np.arange(14.0), "instruction": scene.instruction}
    with StandIn("vla_eval", lambda _: {"actions": np.zeros(7)}, needs=needs) as server:
        record = play_remotely(scene, client("vla_eval", server.url, preset="libero"))
        with closing(client("vla_eval", server.url, preset="robotwin")) as policy:
            policy.begin(0)
            policy.answer([twin])
        scene.close()
        np.savez(tmp_path / "raw.npz", **raw, **twin)
        script = [HERE / "harness_requests.py", tmp_path / "raw.npz", server.url]
        done = subprocess.check_output([published_python(), *script], timeout=120)

    assert np.frombuffer(record.actions).tolist() == json.loads(done)
    assert len(server.observations) == 4
    for ours, theirs in zip(server.observations[:2], server.observations[2:], strict=True):
        theirs.pop("controller_states", None)  # Only X-VLA reads it, and that is refused.
        assert list(ours) == list(theirs)
        assert list(ours["images"]) == list(theirs["images"])
        np.testing.assert_equal(ours["images"], theirs["images"])
        assert ours["task_description"] == theirs["task_description"]
        for key in ours.keys() & {"states", "joint_state"}:
            np.testing.assert_allclose(ours[key], theirs[key], atol=1e-6)
    assert len(server.observations[0]["images"]) == 1 + asks


@pytest.mark.parametrize(("width", "height"), [(256, 256), (320, 241)])
def test_the_libero_preset_sends_what_openpis_client_does(width, height, tmp_path, monkeypatch):
    import robosuite
    from robosuite.utils.transform_utils import quat2axisangle

    cameras = ["agentview", "robot0_eye_in_hand"]
    sizes = {name: {"width": width, "height": height} for name in cameras}
    scene = open_scene("robosuite", "Lift", SceneSettings(1, sizes, state="robosuite"))
    monkeypatch.setenv("POLICY_KEY", "a-key")
    stock = robosuite.make(
        "Lift",
        "Panda",
        hard_reset=False,
        seed=0,
        camera_names=cameras,
        camera_widths=width,
        camera_heights=height,
    )
    stock.rng.bit_generator.state = np.random.PCG64(0).state
    raw = stock.reset()
    stock.close()
    with StandIn(policy=lambda observation: {"actions": np.zeros((10, 7))}) as server:
        play_remotely(
            scene, client("openpi", server.url, preset="libero", api_key_env="POLICY_KEY")
        )
        rotation = quat2axisangle(raw["robot0_eef_quat"])
        state = np.concatenate([raw["robot0_eef_pos"], rotation, raw["robot0_gripper_qpos"]])
        np.savez(tmp_path / "raw.npz", state=state, prompt=scene.instruction, **raw)
        scene.close()
        script = [HERE / "libero_request.py", tmp_path / "raw.npz", str(urlsplit(server.url).port)]
        subprocess.run([published_python(), *script], check=True, timeout=120)

    ours, theirs = server.observations
    for key in theirs:
        np.testing.assert_array_equal(ours[key], theirs[key], key, strict=True)
    assert ours["observation/image"].std() > 10
    assert server.frames[0] == server.frames[1]
    assert server.authorizations == ["Api-Key a-key"] * 2
