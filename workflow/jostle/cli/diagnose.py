"""Find out whether a low score comes from the wiring, and print the keys that repair it.

It tries flipped pictures, reversed channels, swapped cameras, the other rotation convention, an
inverted or rescaled gripper, and another `replan`. It edits nothing, writes results/diagnosis/, and
leaves results/latest alone. Other arguments go to Snakemake, as for `jostle run`. The exit code is
0 whatever it finds.
"""

import argparse
from pathlib import Path

from jostle.cli import run as workflow
from jostle.errors import JostleError
from jostle.files import read_json, write_json
from jostle.store.layout import Results
from jostle.store.runs import DIAGNOSIS
from jostle.study.requests import DiagnosisRequest, send
from jostle.study.scenarios import MOST_HUNT_EPISODES

EPISODES, FEWEST_EPISODES = 300, 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    parser.set_defaults(passed_on=[])
    parser.add_argument("--policy", metavar="NAME", help="which one, if the study has several")
    parser.add_argument("--scene", metavar="NAME", help="which one, if the policy runs on several")
    parser.add_argument(
        "--task",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME",
        help="one of the scene's tasks (default: all, in turn)",
    )
    parser.add_argument(
        "--episodes",
        type=int,
        default=EPISODES,
        metavar="N",
        help="the most to play (default: %(default)s)",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the result there")


def run(arguments: argparse.Namespace) -> int:
    if not FEWEST_EPISODES <= arguments.episodes <= MOST_HUNT_EPISODES:
        raise JostleError(f"--episodes must be from {FEWEST_EPISODES} to {MOST_HUNT_EPISODES:,}.")
    copy = arguments.json and arguments.json.absolute()
    request = DiagnosisRequest(
        arguments.episodes, arguments.policy, arguments.scene, arguments.task
    )
    send(request)
    code, found = workflow.run(arguments), Results(link=request.link).latest / DIAGNOSIS
    if copy and not code and found.exists():
        write_json(copy, read_json(found))
    return code
