"""Look for the perturbations that break a policy, with none declared.

It needs only config.yaml. It writes results/hunt/, and leaves results/latest alone. Other
arguments go to Snakemake, as for `jostle run`. The exit code is 0 whatever it finds.
"""

import argparse

from jostle.cli import run as workflow
from jostle.errors import JostleError
from jostle.study.requests import HuntRequest, send
from jostle.study.scenarios import (
    FEWEST_HUNT_EPISODES,
    MOST_HUNT_EPISODES,
    MOST_TOGETHER,
    HuntOptions,
)

EPISODES = 500
LISTS = {
    "policy": "a policy to hunt (default: all)",
    "scene": "a scene to hunt on (default: all)",
    "task": "one of its tasks (default: all)",
    "only": "an effect, a group of effects or a target to try (default: all)",
    "skip": "one to leave out",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    parser.set_defaults(passed_on=[])
    for name, help in LISTS.items():
        parser.add_argument(
            f"--{name}", action="extend", nargs="+", default=[], metavar="NAME", help=help
        )
    parser.add_argument(
        "--episodes",
        type=int,
        default=EPISODES,
        metavar="N",
        help="the most for each policy and task (default: %(default)s)",
    )
    parser.add_argument(
        "--together",
        type=int,
        default=3,
        choices=range(1, MOST_TOGETHER + 1),
        metavar="N",
        help="the most perturbations in one weakness (default: %(default)s)",
    )
    parser.add_argument("--against", metavar="NAME", help="find only what spares this policy")


def run(arguments: argparse.Namespace) -> int:
    if not FEWEST_HUNT_EPISODES <= arguments.episodes <= MOST_HUNT_EPISODES:
        raise JostleError(
            f"--episodes must be from {FEWEST_HUNT_EPISODES} to {MOST_HUNT_EPISODES:,}."
        )
    lists = {name: list(dict.fromkeys(filter(None, getattr(arguments, name)))) for name in LISTS}
    options = HuntOptions(
        episodes=arguments.episodes,
        together=arguments.together,
        against=arguments.against or None,
        only=lists["only"],
        skip=lists["skip"],
    )
    send(HuntRequest(options, lists["policy"], lists["scene"], lists["task"]))
    return workflow.run(arguments)
