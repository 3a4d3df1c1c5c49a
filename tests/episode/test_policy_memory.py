"""Nothing that a policy did in one episode reaches the next."""

import subprocess
import sys
import threading
from dataclasses import dataclass, field

import pytest

from jostle.episode.loop import run_episode
from jostle.errors import JostleError
from jostle.policies.policy import PolicySettings
from jostle.policies.python import PythonPolicy
from jostle.scenes import Start
from support.dial import Dial


@dataclass(slots=True)
class InSlots:
    seen: list = field(default_factory=list)

    def act(self, observation):
        self.seen.append(1)
        return [len(self.seen)]


class InInheritedSlots(InSlots):
    pass


class InAnEmptyPrivateSlot:
    __slots__ = ("__steps",)

    def act(self, observation):
        self.__steps = getattr(self, "_InAnEmptyPrivateSlot__steps", 0) + 1
        return [self.__steps]


class InItsClass:
    seen, steps = [], 0

    def act(self, observation):
        self.seen.append(1)
        InItsClass.steps += 1
        return [max(len(self.seen), self.steps)]


class Guarded:
    def __init__(self):
        self.lock, self.steps, self.itself = threading.Lock(), 0, self


class BesideALock:
    def __init__(self):
        self.parts = {"counter": Guarded()}

    def act(self, observation):
        self.parts["counter"].steps += 1
        return [self.parts["counter"].steps]


def actions(policy):
    run_episode(scene := Dial(3), policy, Start(0, 0, {}), [])
    return scene.actions


@pytest.mark.parametrize(
    "kind", [InSlots, InInheritedSlots, InAnEmptyPrivateSlot, InItsClass, BesideALock]
)
def test_a_count_starts_again_wherever_it_is_kept(kind):
    policy = PythonPolicy(PolicySettings(), kind())
    assert [actions(policy) for _ in range(3)] == [[1, 2, 3]] * 3


def test_a_model_that_the_class_caches_is_loaded_once():
    loads = []

    class Caching:
        model = None

        def act(self, observation):
            if Caching.model is None:
                loads.append(1)
                Caching.model = Guarded()
            return [0]

    policy = PythonPolicy(PolicySettings(), Caching())
    assert actions(policy) == actions(policy) == [0, 0, 0]
    assert loads == [1]


def test_a_generator_is_refused():
    instance = InInheritedSlots(step for step in range(99))
    with pytest.raises(JostleError, match=r"holds a generator.*`reset\(self, seed\)`"):
        PythonPolicy(PolicySettings(), instance)


@pytest.mark.slow
def test_torch_is_seeded_wherever_it_is_imported():
    script = """
import importlib.util, random, sys
from jostle.seeding import seed_global_generators

def draw(seed):
    seed_global_generators(seed)
    import torch
    return torch.rand(1).item(), random.random()

seed_global_generators(0)
assert importlib.util.find_spec("torch") and "torch" not in sys.modules
assert draw(7) == draw(7) != draw(8)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
