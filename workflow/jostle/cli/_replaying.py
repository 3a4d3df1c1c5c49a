"""What `replay` and `export` share: a scene, opened as the run that simulated it had it."""

import argparse
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from jostle.archive.origin import Origin
from jostle.plan.plan import Plan
from jostle.run.replay import Replayer

CONDA_ENVIRONMENTS = Path(".snakemake/conda")


def add_interpreter_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--interpreter",
        metavar="PYTHON",
        help="simulate with this Python (default: the scene's own, or its conda environment's)",
    )


@contextmanager
def replayer_of(run: Path, plan: Plan, scene: str, interpreter: str | None) -> Iterator[Replayer]:
    folder, keys = Origin.read(run).folder, plan.config["scenes"][scene]
    if interpreter and "/" in interpreter:
        interpreter = str(Path(interpreter).expanduser().absolute())
    interpreter = interpreter or keys["interpreter"] or _conda_python(keys, folder)
    with (
        Path(os.devnull).open("wb") as log,
        closing(Replayer(plan, scene, interpreter, folder, log)) as replayer,
    ):
        yield replayer


def _conda_python(keys: dict[str, Any], folder: Path) -> str | None:
    """Snakemake keeps a copy of an environment's file beside what it built from it."""
    if keys["conda"] and (file := folder / keys["conda"]).is_file():
        for copy in sorted(CONDA_ENVIRONMENTS.glob("*.yaml")):
            python = copy.with_suffix("") / "bin" / "python"
            if copy.read_bytes() == file.read_bytes() and python.exists():
                return str(python.absolute())
    return None
