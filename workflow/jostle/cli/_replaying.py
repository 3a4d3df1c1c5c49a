"""What `replay` and `export` share: a scene, opened as the run that simulated it had it."""

import argparse
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from jostle.archive.origin import Origin
from jostle.plan.plan import Plan
from jostle.run.conda import interpreter_of_a_run
from jostle.run.replay import Replayer


def add_interpreter_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--interpreter",
        metavar="PYTHON",
        help="simulate with this Python (default: the scene's own, or its conda environment's)",
    )


@contextmanager
def replayer_of(run: Path, plan: Plan, scene: str, interpreter: str | None) -> Iterator[Replayer]:
    folder = Origin.read(run).folder
    interpreter = interpreter_of_a_run(plan, scene, folder, interpreter)
    with (
        Path(os.devnull).open("wb") as log,
        closing(Replayer(plan, scene, interpreter, folder, log)) as replayer,
    ):
        yield replayer
