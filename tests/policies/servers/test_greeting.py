import json

import numpy as np

from jostle.policies.servers.greeting import changes, needs_of, read_greeting

KEY = "sk-very-secret"


def said(run, **more):
    return {
        "model": {"name": "pi05", "unnorm_key": "libero", "max_token_len": 48},
        "reset_pose": np.array([0, 1.5]),
        "loss": float("nan"),
        "checkpoint": "/home/someone/runs/30000/",
        "weights": f"https://me:hunter2@bucket?signature={'a1' * 20}",
        "hub": "hf_" + "Zz9" * 11,
        "echo": f"Api-Key {KEY}",
        "replicas": [{"apiKey": f"hunter{run}", "access_token": "hunter2", "size": 3}],
        **dict.fromkeys(["uptime_s", "serverTime", "pid", "session-id", "loaded_at", b"host"], run),
        **more,
    }


def test_a_greeting_keeps_what_a_server_is_and_nothing_secret_or_fleeting():
    greeting = read_greeting(said(1), KEY)
    assert greeting == read_greeting(said(2), KEY)
    assert (greeting["model.unnorm_key"], greeting["model.max_token_len"]) == ("libero", 48)
    assert (greeting["reset_pose"], greeting["replicas.0.size"]) == ("[0.0, 1.5]", 3)
    assert greeting["checkpoint"].startswith(".../30000 #")
    stored = json.dumps(greeting, allow_nan=False)
    assert not [word for word in (KEY, "hunter", "someone", "Zz9", "a1a1") if word in stored]


def test_a_change_is_seen_even_in_what_is_stored_as_a_digest():
    old = read_greeting(said(1), None)
    new = said(1, checkpoint="/home/someone/other/30000", hub="Zz8" * 11, model={"name": "pi0"})
    found = changes(old, read_greeting(new, None), ["max_token_len"])
    assert list(found) == ["checkpoint", "hub", "model.name", "model.unnorm_key"]
    assert found["model.unnorm_key"] == "`model.unnorm_key` was 'libero' and is absent"
    assert list(changes(old, read_greeting(new, None), ["model", "hub"])) == ["checkpoint"]


def test_a_huge_greeting_is_stored_small():
    deep = {}
    for _ in range(900):
        deep = {"more": deep}
    old, new = (
        read_greeting({"deep": deep, "text": "x " * 10**5} | {f"n{i}": i for i in range(n)}, None)
        for n in (5000, 5001)
    )
    assert len(json.dumps(old)) < 5000
    assert old != new


def test_absolute_positions_in_the_action_spec_count_as_a_request_for_them():
    spec = {"action_spec": {"position": {"format": "absolute_xyz"}}}
    greeting = read_greeting(spec | {"observation_params": {"send_time": True}}, None)
    assert needs_of(greeting) == {"absolute_action": True, "send_time": True}
