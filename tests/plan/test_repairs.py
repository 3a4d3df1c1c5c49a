"""The diagnosis's method and its repairs, on a policy that is miswired in each listed way."""

import itertools
import random
from contextlib import suppress

import pytest

from jostle.analysis.diagnosis import Diagnosis, Played
from jostle.episode.loop import run_episode
from jostle.episode.probe import probe
from jostle.episode.readings import milestone_key
from jostle.plan.launch import policy_settings
from jostle.plan.repairs import Repairs
from jostle.policies.open import open_policy
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
from jostle.study.config import PolicyConfig, SceneConfig
from support.studies import TOY

CAMERAS = {name: {"width": 16, "height": 16} for name in ("front", "wrist")}
SCENE = {"backend": "toy_sights:Table", "tasks": ["table"], "cameras": CAMERAS}
FAULTS = {
    **{
        f"{camera} {flip}": {camera: {"flip": flip}}
        for camera in CAMERAS
        for flip in ("horizontal", "vertical", "both")
    },
    **{f"{camera} bgr": {camera: {"channels": "bgr"}} for camera in CAMERAS},
    "cameras swapped": {"front": {"from": "images.wrist"}, "wrist": {"from": "images.front"}},
    "convention other": {"scene": {"state": "robosuite"}},
    "gripper inverted": {"outputs": {"scale": [1] * 5 + [-1]}},
    "gripper halved": {"outputs": {"scale": [1] * 5 + [0.5], "offset": [0] * 5 + [0.5]}},
    "chunks long": {"args": {"sound": 5}},
}
PAIRS = [
    (a, b)
    for a, b in itertools.combinations(FAULTS, 2)
    if a.split()[0] != b.split()[0] or "bgr" in b
]


@pytest.fixture(autouse=True)
def _toy(monkeypatch):
    monkeypatch.syspath_prepend(TOY)


def miswired(faults, fumbles=0.0):
    keys = {name: {} for name in (*CAMERAS, "scene", "outputs", "args")}
    for name, changes in (item for fault in faults for item in FAULTS[fault].items()):
        keys[name] |= changes
    inputs = {f"images.{name}": {"from": f"images.{name}"} | keys[name] for name in CAMERAS}
    policy = {"python": "toy_sights:Sighted", "args": keys["args"] | {"fumbles": fumbles}}
    policy |= {"inputs": inputs | {"states": "states"}} if any(map(keys.get, CAMERAS)) else {}
    return policy | {"outputs": keys["outputs"]}, SCENE | keys["scene"]


def table(keys):
    settings = SceneSettings(cameras=CAMERAS, state=keys.get("state", "canonical"))
    return open_scene(keys["backend"], "table", settings)


def play(policy, scene, seed):
    """As a study with these keys would."""
    opened = open_policy(policy_settings(PolicyConfig(**policy), 1, None))
    record = run_episode(table(scene), opened, Start(seed, seed, {}), [])
    reached = [record.readings[milestone_key(name)] for name in ("above", "level", "turned")]
    return Played(record.success, sum(reached) / 3, record.trajectory_digest)


def diagnose(policy, scene, shift=0):
    offered = probe(table(scene), {}, {})
    repairs = Repairs(PolicyConfig(**policy), SceneConfig(**scene), offered)

    def repaired(variant):
        return policy | repairs.policy_keys(variant), scene | repairs.scene_keys(variant)

    diagnosis, count = Diagnosis(repairs.moves, 300), 0
    with suppress(StopIteration):
        trials = next(batches := diagnosis.batches())
        while True:
            count += len(trials)
            trials = batches.send([play(*repaired(t.levels), shift + t.seed) for t in trials])
    assert count <= 300
    verdict = diagnosis.verdict()
    return verdict, repairs.words(verdict.best), repaired(verdict.best)


def check_repair(faults, fumbles):
    verdict, words, keys = diagnose(*miswired(faults, fumbles))
    assert verdict.confirmed, (faults, words)
    assert len(words) == len(faults), (faults, words)
    keys[0]["args"] |= {"fumbles": 0}
    assert all(play(*keys, seed).success for seed in range(9000, 9005)), (faults, words)


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_repaired(fault):
    check_repair([fault], fumbles=0)


@pytest.mark.parametrize("faults", random.Random(0).sample(PAIRS, 4), ids=" and ".join)
def test_some_pairs_are_repaired(faults):
    check_repair(faults, fumbles=0)


@pytest.mark.slow
@pytest.mark.parametrize("fumbles", [0, 0.15])
def test_every_pair_is_repaired(fumbles):
    for faults in PAIRS:
        check_repair(faults, fumbles)


@pytest.mark.parametrize("fumbles", [0, 0.5, 1])
def test_nothing_is_proposed_for_a_sound_policy_or_a_bad_one(fumbles):
    verdict, *_ = diagnose(*miswired([], fumbles))
    assert not verdict.confirmed
    assert bool(verdict.tried) == (fumbles > 0)


def test_repairs_keep_the_rest_of_a_presets_rules():
    cameras = {name: {"width": 8, "height": 8} for name in ("agentview", "robot0_eye_in_hand")}
    offered = probe(open_scene(SCENE["backend"], "table", SceneSettings(cameras=CAMERAS)), {}, {})
    fields = offered.offers["field"]
    fields |= {f"images.{name}": fields["images.front"] for name in cameras}
    policy = PolicyConfig(vla_eval="ws://localhost:1", version="1", preset="libero")
    repairs = Repairs(policy, SceneConfig(**SCENE), offered)
    (move,) = (m for m in repairs.moves if repairs.words(m) == ["images.agentview turned by 180°"])
    wrist = {"from": "images.robot0_eye_in_hand", "flip": "horizontal"}
    assert repairs.policy_keys(move) == {
        "inputs": {
            "images": {
                "agentview": {"from": "images.agentview", "flip": "vertical"},
                "wrist": wrist | {"if_asked": "send_wrist_image"},
            }
        }
    }
