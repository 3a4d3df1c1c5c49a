"""Write a study, and print the commands that run it.

Edit its config.yaml and scenarios.yaml to make it yours.
"""

import argparse
import re
import shlex
import shutil
from pathlib import Path

from jostle import BUNDLED
from jostle.errors import JostleError

DEMO = "lift"
IN_EVERY_STUDY = ("Snakefile", "profiles", "schemas", "slurm")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    examples = sorted(path.parent.name for path in BUNDLED.glob("examples/*/config.yaml"))
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument(
        "--example", choices=examples, default=DEMO, help="which one (default: %(default)s)"
    )


def run(arguments: argparse.Namespace) -> int:
    folder, example = arguments.folder, BUNDLED / "examples" / arguments.example
    roots = [*(BUNDLED / name for name in IN_EVERY_STUDY), *example.iterdir()]
    copies = {
        folder / path.relative_to(root.parent): path
        for root in roots
        for path in [root, *root.rglob("*")]
        if path.is_file() and "__pycache__" not in path.parts
    }
    if taken := [str(path) for path in copies if path.exists()]:
        raise JostleError(f"{', '.join(taken)} would be overwritten. Name another folder.")
    for path, source in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path)
    if not (ignore := folder / ".gitignore").exists():
        ignore.write_text(".envs/\n.snakemake/\n__pycache__/\nresults/\n")
    print(f"Wrote the study '{arguments.example}' to {folder}. Run it:")
    config = (example / "config.yaml").read_text(encoding="utf-8")
    print(f"  cd {shlex.quote(str(folder))}")
    for command in re.findall(r"^#   \$ (.*)", config, re.MULTILINE) or ["jostle run"]:
        print(f"  {command}")
    return 0
