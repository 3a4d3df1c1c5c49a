"""RoboTwin's evaluation seeds: those that its expert solves, counting up."""

import fcntl
import json
from typing import Any, NamedTuple

from jostle.errors import JostleError, describe
from jostle.files import read_json, write_json
from jostle.hashing import content_hash
from jostle.scenes.robotwin.checkout import Checkout

FORMAT = 1
FIRST_SEED = 100_000
MOST_FAILURES = 200
MOST_BROKEN_SETUPS = 5


class Solved(NamedTuple):
    seed: int
    slots: dict[str, str]
    """Values for the slots of the instruction, as the expert reported them."""


class SetupError(JostleError):
    """A task failed before its expert could begin."""


class Seeds:
    """Kept in the checkout: a motion planner's luck varies, and every job must agree on a seed."""

    def __init__(self, checkout: Checkout, env: Any) -> None:
        self._checkout = checkout
        self._env = env
        self._rehearsed: int | None = None
        code = [checkout.root / f"envs/{name}.py" for name in (checkout.task, "_base_task")]
        config = json.dumps(checkout.arguments, default=str)
        key = content_hash([FORMAT, json.loads(config), [path.read_bytes().hex() for path in code]])
        self._path = checkout.root / f"eval_result/jostle/{checkout.task}-{key[:16]}.json"

    def set_up(self, number: int) -> Solved:
        """Leave the task at the start of the nth seed that its expert solves."""
        solved = self._find(number)
        if self._rehearsed != solved.seed:
            # Some tasks' `check_success` reads what their expert noted, such as the arm to use.
            self._rehearse(solved.seed, number)
        self._set_up(solved.seed, number)
        return solved

    def _find(self, number: int) -> Solved:
        while len(self._known()) <= number:
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                lock = self._path.with_suffix(".lock").open("w")
            except OSError as error:
                raise JostleError(
                    f"Can't keep the solved seeds in {self._path.parent}: {error.strerror}. "
                    "Make that folder writable."
                ) from error
            with lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if len(known := self._known()) <= number:
                    first = known[-1].seed + 1 if known else FIRST_SEED
                    known.append(self._search(first, len(known)))
                    write_json(self._path, {"format": FORMAT, "solved": known})
        return self._known()[number]

    def _known(self) -> list[Solved]:
        stored = read_json(self._path)["solved"] if self._path.is_file() else []
        return [Solved(*each) for each in stored]

    def _search(self, first: int, number: int) -> Solved:
        broken, outcome = 0, ""
        for seed in range(first, first + MOST_FAILURES):
            try:
                found = self._rehearse(seed, number)
            except SetupError:
                broken += 1
                if broken == MOST_BROKEN_SETUPS:
                    raise
                continue
            if isinstance(found, Solved):
                return found
            broken, outcome = 0, found
        raise JostleError(
            f"RoboTwin's expert solved '{self._checkout.task}' on none of {MOST_FAILURES} seeds "
            f"from {first}. On the last, {outcome}. Check the task with RoboTwin's own scripts."
        )

    def _rehearse(self, seed: int, number: int) -> Solved | str:
        """Let the expert try. Text says why RoboTwin would pass over this seed."""
        env, self._rehearsed = self._env, None
        try:
            self._set_up(seed, number)
            slots = env.play_once()["info"]
            if not (env.plan_success and env.check_success()):
                return "it didn't succeed"
        except SetupError as error:
            if type(error.__cause__).__name__ != "UnStableError":
                raise
            return "the objects didn't come to rest"
        except Exception as error:
            return f"it raised {describe(error)}"
        finally:
            env.close_env()
        self._rehearsed = seed
        return Solved(seed, {slot: str(value) for slot, value in slots.items()})

    def _set_up(self, seed: int, number: int) -> None:
        try:
            self._env.setup_demo(now_ep_num=number, seed=seed, **self._checkout.arguments)
        except Exception as error:
            raise SetupError(
                f"RoboTwin couldn't set up '{self._checkout.task}' with seed {seed}: "
                f"{describe(error)}. Check its assets and its Vulkan with its own scripts."
            ) from error
