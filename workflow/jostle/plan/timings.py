"""How long episodes took here before. It sizes shards and estimates, and decides no result."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jostle.errors import JostleError
from jostle.files import read_json, write_json
from jostle.hashing import content_hash
from jostle.plan.plan import Setup
from jostle.store.layout import FORMAT, Results


class Timing(NamedTuple):
    start_s: float
    episode_s: float


def _path(setup: Setup, results: Results) -> Path:
    # By name, not by identity: a new checkpoint is about as fast as the last.
    name = content_hash([setup.scene, setup.task, setup.policy])
    return results.cache / "timings" / f"{name}.json"


def read_timing(setup: Setup, results: Results) -> Timing | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return Timing(**read_json(_path(setup, results))["timing"])
    return None


def write_timing(setup: Setup, results: Results, timing: Timing) -> None:
    with suppress(JostleError):  # A job that has stored its episodes mustn't fail over this.
        write_json(_path(setup, results), {"format": FORMAT, "timing": timing._asdict()})
