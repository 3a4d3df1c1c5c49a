import logging
import pickle
import socket
import threading
import traceback
from importlib import metadata

import msgpack
import numpy as np
import pytest

from jostle.errors import JostleError
from jostle.policies.policy import UnavailableError
from jostle.policies.servers import client as client_module
from support.episodes import play
from support.servers import client, nothing_listening, play_remotely
from support.servers.plane import plane
from support.servers.stand_in import Drop, StandIn, walk

KEY = "sk-very-secret"
both = pytest.mark.parametrize("protocol", ["openpi", "vla_eval"])


class Walk:
    def act(self, observation):
        return walk(observation)["actions"]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(client_module, "PAUSES_S", (0, 0))


def once(mishap):
    pending = [mishap]
    return lambda observation: (pending.pop() if pending else walk)(observation)


def raising(error):
    def policy(observation):
        raise error

    return policy


@both
def test_a_server_gives_the_trajectory_of_the_same_policy_in_process(protocol):
    with StandIn(protocol) as server:
        policy = client(protocol, server.url)
        for seed in range(3):
            remote, local = (
                play_remotely(plane(), policy, seed=seed),
                play(plane(), Walk(), seed=seed),
            )
            assert remote.success
            assert remote == local


def test_vla_eval_is_told_the_bounds_of_an_episode_and_gets_its_own_keys():
    with StandIn("vla_eval") as server:
        policy = client("vla_eval", server.url, task={"name": "reach"})
        steps = play_remotely(plane(["wrist", "top"]), policy, seed=4).steps
    kinds = ["hello", "episode_start", *["observation"] * steps, "episode_end", "hello"]
    assert [each["type"] for each in server.envelopes] == kinds
    assert server.envelopes[1]["payload"] == {"task": {"name": "reach", "seed": 4}}
    assert server.envelopes[-2]["payload"] == {"metrics": {"success": True}}
    assert server.observations[0].keys() == {"images", "states", "task_description"}
    assert list(server.observations[0]["images"]) == ["top", "wrist"]


@pytest.mark.parametrize(("replan", "calls"), [(None, 4), (10, 2)])
def test_the_preset_renders_only_its_pictures_once_a_chunk(replan, calls):
    scene = plane(["agentview", "birdview", "robot0_eye_in_hand"])
    with StandIn(policy=lambda observation: {"actions": np.zeros((50, 2))}) as server:
        play_remotely(scene, client("openpi", server.url, preset="libero", replan=replan))
    assert scene.rendered == ["agentview", "robot0_eye_in_hand"] * calls
    assert server.observations[0]["observation/wrist_image"].shape == (224, 224, 3)


def test_a_receipt_says_whether_the_server_was_sent_the_field():
    dropped = [
        {"type": "drop_observation", "target": field, "args": {"fill": "missing"}}
        for field in ("instruction", "images.top")
    ]
    with StandIn() as server:
        policy = client("openpi", server.url, inputs={"states": "states", "text": "instruction"})
        record = play_remotely(plane(["top"]), policy, dropped)
    assert [receipt.read for receipt in record.receipts] == [True, False]
    assert server.observations[0].keys() == {"states"}


OBJECTS = {"__ndarray__": True, "data": pickle.dumps([0, 0]), "dtype": "|O", "shape": [2]}


@both
@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (raising(Drop()), "the connection to the server was lost"),
        (lambda _: {"actions": np.zeros(3)}, "the shape (3,)"),
        (lambda _: {"actions": np.zeros((1, 4, 2))}, "the shape (1, 4, 2)"),
        (lambda _: {"actions": None}, "must return numbers"),
        (lambda _: {"actions": OBJECTS}, "must return numbers"),
        (lambda _: {"actions": OBJECTS | {"dtype": "<f8"}}, "can't be read"),
        (lambda _: {"motion": [0, 0]}, "has no `actions`. It has: motion."),
        (lambda _: b"\xc1", "can't be read"),
        (lambda _: msgpack.packb([0, 0]), "is a list, not a map"),
    ],
)
def test_a_mishap_is_an_error_even_with_on_error_fail_and_costs_one_episode(
    protocol, mishap, reason
):
    with StandIn(protocol, once(mishap)) as server:
        policy = client(protocol, server.url, on_error="fail")
        first, second = play_remotely(plane(), policy), play_remotely(plane(), policy)
    assert (first.status, first.success) == ("error", None)
    assert reason in first.reason
    assert second.success


@both
@pytest.mark.parametrize(("on_error", "success"), [("retry", None), ("fail", False)])
def test_an_exception_in_the_servers_policy_follows_on_error(protocol, on_error, success):
    with StandIn(protocol, raising(KeyError("image"))) as server:
        record = play_remotely(plane(), client(protocol, server.url, on_error=on_error))
    assert record.success is success
    assert record.reason == "the server's policy raised KeyError: 'image'"


def test_an_answer_to_another_observation_is_not_used():
    stale = msgpack.packb({"type": "action", "payload": {"actions": [0, 0]}, "seq": 0})
    with StandIn("vla_eval", once(lambda _: stale)) as server:
        record = play_remotely(plane(), client("vla_eval", server.url))
    assert (record.status, record.steps) == ("error", 0)
    assert "answered observation 3 with action 0" in record.reason


@both
def test_a_time_out_is_an_error_and_two_in_a_row_give_the_server_up(protocol):
    awake, over = threading.Event(), threading.Event()

    def sleepy(observation):
        if not awake.is_set():
            over.wait()
        return walk(observation)

    def outcome(answers):
        awake.set() if answers else awake.clear()
        return play_remotely(plane(), policy)

    with StandIn(protocol, sleepy) as server:
        policy = client(protocol, server.url, timeout_s=1, on_error="fail")
        try:
            records = [outcome(answers) for answers in (False, True, False, False)]
            with pytest.raises(UnavailableError, match="timed out in 2 episodes in a row"):
                outcome(True)
        finally:
            over.set()
    assert [record.success for record in records] == [None, True, None, None]
    assert "timed out" in records[0].reason


@both
def test_a_dead_server_stops_the_shard(protocol):
    with nothing_listening() as url, pytest.raises(UnavailableError, match="nothing listens"):
        play_remotely(plane(), client(protocol, url))


def test_one_failure_to_connect_does_not(monkeypatch):
    failures, connect = [ConnectionResetError()], socket.create_connection

    def flaky(*arguments, **keys):
        if failures:
            raise failures.pop()
        return connect(*arguments, **keys)

    monkeypatch.setattr(socket, "create_connection", flaky)
    with StandIn() as server:
        assert play_remotely(plane(), client("openpi", server.url)).success
    assert not failures


@pytest.mark.parametrize(("ours", "its"), [("openpi", "vla_eval"), ("vla_eval", "openpi")])
def test_the_wrong_protocol_is_named(ours, its):
    with StandIn(its) as server, pytest.raises(UnavailableError, match=f"use `{its}`"):
        client(ours, server.url, timeout_s=1).reach()


def test_a_server_on_this_machine_is_not_sought_through_a_proxy(monkeypatch):
    with nothing_listening() as proxy, StandIn() as server:
        monkeypatch.setenv("http_proxy", proxy.replace("ws:", "http:"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert play_remotely(plane(), client("openpi", server.url)).success


@pytest.mark.parametrize(("protocol", "scheme"), [("openpi", "Api-Key"), ("vla_eval", "Bearer")])
def test_the_key_is_sent_and_never_shown(protocol, scheme, monkeypatch, capfd, caplog):
    monkeypatch.setenv("POLICY_KEY", f"{KEY}\n")
    caplog.set_level(logging.INFO, "websockets.server")
    caplog.set_level(logging.DEBUG)
    with StandIn(protocol, raising(ValueError(f"quota of {KEY}")), key=KEY) as server:
        policy = client(protocol, server.url, api_key_env="POLICY_KEY")
        record = play_remotely(plane(), policy)
        server.key = "another"
        with pytest.raises(UnavailableError, match=r"HTTP 401.*api_key_env") as refusal:
            play_remotely(plane(), policy)
    assert server.authorizations == [f"{scheme} {KEY}"] * 2
    assert "quota of [API key]" in record.reason
    shown = [*capfd.readouterr(), caplog.text, *traceback.format_exception(refusal.value)]
    assert KEY not in "".join(shown)


@pytest.mark.parametrize("version", ["14.2", None])
def test_an_interpreter_without_the_libraries_is_told_what_to_install(monkeypatch, version):
    monkeypatch.setattr(metadata, "version", lambda name: version)
    with pytest.raises(JostleError, match="-m pip install 'websockets>=15' msgpack"):
        client("openpi", "ws://127.0.0.1:1")
