"""RoboTwin's evaluation seeds: those that its expert solves, counting up."""

import copy
import inspect
import json
import random
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from jostle.errors import JostleError, describe
from jostle.files import read_json, write_json
from jostle.hashing import content_hash
from jostle.scenes.robotwin.checkout import Checkout
from jostle.scenes.robotwin.tasks import clutter_drifts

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
    """A task's solved seeds, kept in the checkout so that all jobs agree: a planner's luck varies.

    Seed n has a folder of its own, which the first job to find one renames into place. That needs
    no lock, which some clusters' file systems lack.
    """

    def __init__(self, checkout: Checkout, env: Any) -> None:
        self._checkout = checkout
        self._env = env
        self._rehearsed: int | None = None
        code = [checkout.root / f"envs/{name}.py" for name in (checkout.task, "_base_task")]
        config = json.dumps(checkout.arguments, default=str)
        inputs = [FORMAT, json.loads(config), [path.read_bytes().hex() for path in code]]
        if clutter_drifts(code[0], checkout.arguments):
            inputs.append("steady clutter")  # Release 1 judged these seeds on other tables.
        name = f"{checkout.task}-{content_hash(inputs)[:16]}"
        self._folder = checkout.root / "eval_result/jostle" / name
        listed = self._folder.with_name(f"{name}.json")  # As release 1 kept them.
        stored = read_json(listed)["solved"] if listed.is_file() else []
        self._known = [Solved(*each) for each in stored]

    def set_up(self, number: int) -> Solved:
        """Leave the task at the start of the nth seed that its expert solves."""
        solved = self._find(number)
        if self._rehearsed != solved.seed:
            # Some tasks' `check_success` reads what their expert noted, such as the arm to use.
            self._rehearse(solved.seed, number)
        self._set_up(solved.seed, number)
        return solved

    def _find(self, number: int) -> Solved:
        known = self._known
        while len(known) <= number:
            entry = self._folder / str(len(known)) / "seed.json"
            if not entry.is_file():
                first = known[-1].seed + 1 if known else FIRST_SEED
                _publish(entry, self._search(first, len(known)))
            known.append(Solved(*read_json(entry)["solved"]))
        return known[number]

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
        random.seed(seed)  # RoboTwin seeds only NumPy and torch.
        try:
            with _fresh_defaults(type(self._env)):
                self._env.setup_demo(now_ep_num=number, seed=seed, **self._checkout.arguments)
        except Exception as error:
            raise SetupError(
                f"RoboTwin couldn't set up '{self._checkout.task}' with seed {seed}: "
                f"{describe(error)}. Check its assets and its Vulkan with its own scripts."
            ) from error


def _publish(entry: Path, solved: Solved) -> None:
    """Store a seed, unless another job is first: a rename can't replace a folder with content."""
    draft = entry.parent.with_name(f".draft-{uuid.uuid4().hex}")
    try:
        write_json(draft / entry.name, {"format": FORMAT, "solved": solved})
        draft.rename(entry.parent)
    except (OSError, JostleError) as error:
        if not entry.is_file():
            raise JostleError(
                f"Can't keep the solved seeds in {entry.parents[2]}. Make that folder writable. "
                f"({describe(error)})"
            ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _fresh_defaults(task_class: type) -> Iterator[None]:
    """Give a task's methods copies of their default arguments for a while.

    `get_cluttered_table` adds the table's offset to its default `xlim` in place, so where a table
    is off centre, each reset would move the clutter further.
    """
    methods = inspect.getmembers(task_class, inspect.isfunction)
    originals = {method: method.__defaults__ for _, method in methods if method.__defaults__}
    for method, defaults in originals.items():
        method.__defaults__ = tuple(
            copy.deepcopy(value) if isinstance(value, list | dict) else value for value in defaults
        )
    try:
        yield
    finally:
        for method, defaults in originals.items():
            method.__defaults__ = defaults
