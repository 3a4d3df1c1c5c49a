"""The `jostle` command: pick a subcommand, and turn its outcome into an exit code."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from jostle import __version__
from jostle.errors import exit_code
from jostle.streams import outlive_readers

# Each is a module here, with `add_arguments(parser)` and `run(arguments) -> int`. Only the one
# that is asked for gets imported, which keeps start-up short.
COMMANDS = {
    "init": "write a study that runs as it is",
    "plan": "check the study, and say what a run would simulate",
    "run": "simulate what is missing, and write the report",
    "hunt": "look for weaknesses that nobody declared",
    "diagnose": "find the wiring that makes a score too low",
    "probe": "list what each scene offers",
    "effects": "list the effects and their arguments",
    "compare": "say whether a policy is worse than the baseline",
    "report": "write the report as one HTML file, from any results",
    "power": "say how many episodes a comparison needs",
    "curves": "show success against level, with breaking points",
    "sensitivity": "show which conditions drive success",
    "synthetic": "try the sensitivity analysis on data with a planted truth",
    "replay": "make a video of an episode from its stored actions",
    "export": "write the successful episodes as a data set for robomimic",
    "archive": "pack the study and its latest results",
    "verify": "check the hashes of results or an archive",
    "prune": "free the space of episodes that no kept run uses",
}


def main(argv: Sequence[str] | None = None) -> int:
    outlive_readers()
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="jostle", description="Find where a robot policy breaks.")
    parser.add_argument("--version", action="version", version=f"jostle {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if argv[:1] == [name]:
            command = importlib.import_module(f"jostle.cli.{name}")
            subparser.description = command.__doc__
            subparser.set_defaults(run=command.run)
            command.add_arguments(subparser)
    arguments, rest = parser.parse_known_args(argv)
    if "passed_on" in arguments:
        arguments.passed_on = rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return exit_code(lambda: arguments.run(arguments))
