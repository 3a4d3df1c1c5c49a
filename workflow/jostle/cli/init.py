"""Write a study, and print the commands that run it.

With --env and --policy it is a study of your own policies. Jostle probes the environment and plays
a few episodes, to choose the sweeps, their size and, if need be, a threshold for success. Without
them it is an example.

Edit its config.yaml and scenarios.yaml to make it yours.
"""

import argparse
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from jostle import BUNDLED
from jostle.errors import JostleError, counted

DEMO = "lift"
IN_EVERY_STUDY = ("Snakefile", "profiles", "schemas", "slurm")
POINTER = """\
# A scene's module is imported from the study's folder. This hands over to the real one.
import importlib
import sys
from pathlib import Path

sys.path.insert(0, str((Path(__file__).parent / {!r}).resolve()))
del sys.modules[__name__]
importlib.import_module(__name__)
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    examples = sorted(path.parent.name for path in BUNDLED.glob("examples/*/config.yaml"))
    parser.add_argument("folder", type=Path, metavar="DIR", help="the study's folder")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--example", choices=examples, help=f"which one (default: {DEMO})")
    source.add_argument(
        "--env",
        help="a Gymnasium id, or BACKEND:TASK as in robosuite:Lift or libero:libero_spatial",
    )
    parser.add_argument(
        "--policy",
        action="append",
        help="a checkpoint, a folder of numbered ones, or module:Class; it may be repeated",
    )
    parser.add_argument(
        "--interpreter", metavar="PYTHON", help="another Python, in which both are installed"
    )
    parser.add_argument(
        "--unchecked", action="store_true", help="write the study without a probe or a trial"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.env and arguments.policy:
        commands = _write_own(arguments)
    elif (
        arguments.env is not None
        or arguments.policy
        or arguments.interpreter
        or arguments.unchecked
    ):
        raise JostleError("A study of your own needs both --env and --policy.")
    else:
        commands = _write_example(arguments.folder, arguments.example or DEMO)
    for command in [f"cd {shlex.quote(str(arguments.folder))}", *(commands or ["jostle run"])]:
        print(f"  {command}")
    return 0


def _write_example(folder: Path, name: str) -> list[str]:
    """Returns the commands that the example names."""
    example = BUNDLED / "examples" / name
    _copy(folder, _copies(folder, [*example.iterdir()]))
    print(f"Wrote the study '{name}' to {folder}. Run it:")
    config = (example / "config.yaml").read_text(encoding="utf-8")
    return re.findall(r"^#   \$ (.*)", config, re.MULTILINE)


def _write_own(arguments: argparse.Namespace) -> list[str]:
    from jostle.cli._starter.keys import module_here
    from jostle.cli._starter.starter import FILES, Starter

    folder, estimate = arguments.folder, ""
    own = [folder / name for name in FILES]
    copies = _copies(folder, [], own)
    starter = Starter(folder, arguments.env, arguments.policy, arguments.interpreter)
    with ExitStack() as undo:
        for path in (*reversed(folder.parents), folder):
            if not path.exists():
                path.mkdir()
                undo.callback(shutil.rmtree, path)
        module = module_here(arguments.env)
        if module and not (folder / module.name).exists():
            own.append(pointer := folder / f"{module.stem}.py")
            pointer.write_text(POINTER.format(os.path.relpath(module.parent, folder.resolve())))
        for path in own:
            undo.callback(path.unlink, missing_ok=True)
        if not arguments.unchecked:
            print("Probing the environment, and playing a few episodes.", flush=True)
            try:
                minutes = max(round(starter.adapt() / 60), 1)
            except JostleError as error:
                text = re.sub(rf"{re.escape(str(own[0]))}(:\d+)?: ", "", str(error))
                raise JostleError(
                    f"{text}\nNo study was written. To write one and edit it, add --unchecked."
                ) from error
            estimate = f" Its episodes take up to about {counted(minutes, 'minute')} on one core."
        starter.write()
        undo.pop_all()
    _copy(folder, copies)
    print(f"Wrote the study to {folder}.{estimate} Run it:")
    return []


def _copies(folder: Path, roots: list[Path], others: Sequence[Path] = ()) -> dict[Path, Path]:
    """The source of each file to copy. Neither they nor the `others` may exist yet."""
    copies = {
        folder / path.relative_to(root.parent): path
        for root in [*(BUNDLED / name for name in IN_EVERY_STUDY), *roots]
        for path in [root, *root.rglob("*")]
        if path.is_file() and "__pycache__" not in path.parts
    }
    if taken := [str(path) for path in [*copies, *others] if path.exists()]:
        raise JostleError(f"{', '.join(taken)} would be overwritten. Name another folder.")
    return copies


def _copy(folder: Path, copies: dict[Path, Path]) -> None:
    for path, source in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path)
    if not (ignore := folder / ".gitignore").exists():
        ignore.write_text(".envs/\n.snakemake/\n__pycache__/\nresults/\n")
