"""Write a study that runs as it is. Edit its config.yaml and scenarios.yaml to make it yours."""

import argparse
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
        ignore.write_text(".snakemake/\n__pycache__/\nresults/\n")
    print(f"Wrote the study '{arguments.example}' to {folder}. Run it:")
    print(f"  cd {shlex.quote(str(folder))} && jostle run")
    return 0
