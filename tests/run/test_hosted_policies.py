"""Policies with an interpreter of their own."""

import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from jostle.episode.hosted import HostedPolicy
from jostle.episode.link import Link
from jostle.episode.loop import run_episode
from jostle.errors import JostleError
from jostle.plan.setups import policy_identity
from jostle.policies.open import open_policy
from jostle.policies.policy import PolicySettings
from jostle.run.child import Child
from jostle.scenes import Start
from jostle.study.config import PolicyConfig
from support.dial import Dial
from support.episodes import perturbation
from support.faults import is_alive, simulate, tally_of, wait_until
from support.studies import Study

SCRIPTED = '''
import copy, os, random, signal, subprocess, time

import numpy as np


class Scripted:
    """Its action is the sum of an expression's value, in which `o` is the observation."""

    def __init__(self, expression):
        self.expression = expression

    def reset(self, seed):
        self.seen = []

    def act(self, o):
        self.seen.append(o)
        value = eval(self.expression)
        return value if value is None else [[np.sum(value)]] * 3


class Frail:
    def reset(self, seed):
        with open("pids.log", "a+") as log:
            log.seek(0)
            count = len(log.readlines())
            helper = subprocess.Popen(["sleep", "600"], start_new_session=count == 2)
            print(os.getpid(), helper.pid, file=log)
        if count == 1:
            if not os.fork():  # It keeps the link open.
                time.sleep(600)
            os.kill(os.getpid(), signal.SIGSEGV)
        if count == 2:
            time.sleep(600)
        if count == 3:
            os._exit(7)

    def act(self, observation):
        return -10 * observation["states"]
'''


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosted")
    (folder / "scripted.py").write_text(SCRIPTED)
    return folder


@pytest.fixture(scope="module")
def link(folder):
    near, far = socket.socketpair()
    with far:
        host = Child(sys.executable, "host", [far.fileno()], folder, None, 0)
    yield Link(near.detach())
    host.close()


def dropped(target, fill="zeros", **timing):
    return {"type": "drop_observation", "target": target, "args": {"fill": fill}, **timing}


PERTURBATIONS = [
    [],
    [dropped("states", probability=0.5), dropped("images.front", at_step=2), dropped("rest")],
    [dropped("images.side", "remove", at_step=3), dropped("rest", "remove")],
]
WIRINGS = [
    {},
    {"history": 2, "replan": 2, "outputs": {"scale": -2}},
    {"inputs": {"images.front": {"from": "images.side", "size": 2}}, "keep_fields": True},
    {"inputs": {"states": ["states", "rest"], "images.front": "images.front"}, "history": 3},
]


@pytest.mark.parametrize(
    "expression",
    [
        "o['states']",
        "o['images.front'] if len(self.seen) % 2 else 0",
        "[len(o), 'rest' in o, np.sum(o.get('images.side', 5)), len(o.get('instruction', ''))]",
        "[np.sum(v) for v in copy.deepcopy(o).values() if not isinstance(v, str)]",
        "self.seen[0]['states']",
        "[np.random.rand(), random.random()]",
        *("o['state']", "1 / 0", "np.nan", "None"),
    ],
)
def test_an_episode_is_the_same_as_in_the_worker(folder, link, monkeypatch, expression):
    """With its receipts, its error, and the pictures that were rendered."""
    monkeypatch.syspath_prepend(folder)

    def played(policy, declared):
        scene = Dial(8)
        record = run_episode(scene, policy, Start(3, 3, {}), list(map(perturbation, declared)))
        return record, scene.rendered

    for wiring in WIRINGS:
        args = {"expression": expression}
        keys = PolicySettings("scripted:Scripted", args=args, on_error="fail", **wiring)
        for declared in PERTURBATIONS:
            assert played(HostedPolicy(keys, link), declared) == played(open_policy(keys), declared)


def test_a_fault_of_the_renderer_is_not_blamed_on_the_policy(link):
    class Blind(Dial):
        def render(self, camera):
            raise RuntimeError("no display")

    args = {"expression": "o['images.front']"}
    policy = HostedPolicy(PolicySettings("scripted:Scripted", args=args, on_error="fail"), link)
    record = run_episode(Blind(), policy, Start(0, 0, {}), [])
    assert (record.status, record.reason) == ("error", "RuntimeError: no display")
    assert run_episode(Dial(), policy, Start(0, 0, {}), []).status == "ok"


def test_a_picture_cannot_be_fetched_after_its_step(link):
    args = {"expression": "self.seen[0]['images.front'] if self.seen[1:] else 0"}
    policy = HostedPolicy(PolicySettings("scripted:Scripted", args=args), link)
    assert "can no longer be rendered" in run_episode(Dial(), policy, Start(0, 0, {}), []).reason


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    st.lists(
        arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)),
        max_size=4,
    )
)
def test_arrays_cross_the_link_bit_for_bit(sent):
    near, far = (Link(end.detach()) for end in socket.socketpair())
    sent = [each.T for each in sent]
    near.send({"arrays": sent, "text": "\ud800é"}, np.float32(0.1))
    fields, scalar = far.receive()
    assert (fields["text"], scalar, type(scalar)) == ("\ud800é", np.float32(0.1), np.float32)
    for before, after in zip(sent, fields["arrays"], strict=True):
        assert (after.dtype, after.shape) == (before.dtype, before.shape)
        assert after.tobytes() == before.tobytes()
        assert after.flags.writeable
    with pytest.raises(JostleError, match="must be text, numbers or NumPy arrays"):
        near.send(np.array([None]))


@pytest.mark.slow
def test_a_crash_or_a_hang_costs_one_episode_and_leaves_no_process(tmp_path):
    policy = {"python": "scripted:Frail", "interpreter": sys.executable}
    study = Study(tmp_path / "study", policies={"a": policy}, seeds=5, episode_timeout_s=3)
    (study.folder / "scripted.py").write_text(SCRIPTED)
    assert Counter(row["reason"] or row["success"] for row in simulate(study)) == {
        True: 2,
        "the policy's process crashed with SIGSEGV (Segmentation fault)": 1,
        "timed out: the worker took longer than `episode_timeout_s`": 1,
        "the policy's process exited with code 7": 1,
    }
    pids = list(map(int, (study.folder / "pids.log").read_text().split()))
    wait_until(lambda: not any(map(is_alive, pids)), timeout_s=10)


def own_environment(folder, gain):
    """An interpreter with NumPy, and with a checkout of the package `gains` that only it finds."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    for each in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / each.name).symlink_to(each)
    (packages / "gains.pth").write_text(str(folder / "checkout"))
    (folder / "checkout").mkdir()
    (folder / "checkout" / "gains.py").write_text(f"GAIN = {gain}")
    return str(folder / "venv/bin/python")


def test_what_the_policy_read_in_its_own_interpreter_decides_what_is_reused(tmp_path):
    policy = {"python": "mine:Mine", "interpreter": own_environment(tmp_path / "old", 10)}
    study = Study(tmp_path / "study", policies={"a": policy}, seeds=1)
    (study.folder / "sign.txt").write_text("-1")
    (study.folder / "mine.py").write_text(
        "from gains import GAIN\n"
        "class Mine:\n"
        "    def act(self, o): return GAIN * int(open('sign.txt').read()) * o['states']\n"
    )
    assert [row["success"] for row in simulate(study)] == [True]

    policy["interpreter"] = own_environment(tmp_path / "same", 10)
    assert not tally_of(study).missing
    (study.folder / "sign.txt").write_text("1")
    assert tally_of(study).missing
    (study.folder / "sign.txt").write_text("-1")
    policy["interpreter"] = own_environment(tmp_path / "new", 0)
    assert tally_of(study).missing


def test_an_interpreter_counts_in_the_identity_but_not_its_name():
    here, *hosted = (
        policy_identity(PolicyConfig(python="a:B", **keys))
        for keys in ({}, {"interpreter": "x/python"}, {"interpreter": "y/python"}, {"conda": "e"})
    )
    assert here not in hosted
    assert hosted == hosted[:1] * 3


def test_interpreters_that_cannot_serve_are_refused(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    policies = {
        "a": {"python": "toy_policy:Walk", "interpreter": "../bare/bin/python"},
        "b": {"python": "toy_policy:Walk", "interpreter": "absent/python"},
    }
    twins, bare, absent = Study(tmp_path / "study", policies=policies, baseline="a").draft().faults
    assert "'a' and 'b' differ only in their interpreters" in twins
    assert "policy 'a': its interpreter needs NumPy: ../bare/bin/python -m pip install" in bare
    assert "policy 'b': can't run the interpreter 'absent/python' (No such file" in absent
