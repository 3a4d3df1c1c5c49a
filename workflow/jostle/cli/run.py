"""Simulate the episodes that are missing, and write the report.

Every argument goes to Snakemake, as in `jostle run --cores 4`, `jostle run --profile slurm` or
`jostle run --config seeds=3`. Without one that says how many jobs to run, all cores are used.
"""

import argparse
from pathlib import Path

from jostle import BUNDLED
from jostle.errors import NO_ANSWER, require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "jostle run [SNAKEMAKE'S ARGUMENTS]"
    parser.allow_abbrev = False
    parser.set_defaults(passed_on=[])


def run(arguments: argparse.Namespace) -> int:
    from snakemake import cli

    passed = list(arguments.passed_on)
    profile, others = _take(passed, "--profile")
    if "slurm" in (profile, _take(passed, "--executor", "-e")[0]):
        require("snakemake_executor_plugin_slurm")
    if profile == "slurm" and not Path(profile).exists():
        passed = [*others, f"--profile={BUNDLED / profile}"]
    if not (_take(passed, "--snakefile", "-s")[0] or Path("Snakefile").exists()):
        passed.append(f"--snakefile={BUNDLED / 'Snakefile'}")
    if not (_take(passed, "--cores", "-c", "--jobs", "-j")[0] or profile):
        passed.append("--cores=all")
    try:
        cli.main(passed)
    except SystemExit as ended:
        return NO_ANSWER if ended.code else 0  # Snakemake's 1 would read as a regression.
    return 0


def _take(passed: list[str], *flags: str) -> tuple[str | None, list[str]]:
    """The value of one of Snakemake's options, and the arguments without that option."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(*flags, dest="value", nargs="?", const="all")
    taken, rest = parser.parse_known_args(passed)
    return taken.value, rest
