"""The arguments of the commands that read a study."""

import argparse
from pathlib import Path


def add_study_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--configfile",
        type=Path,
        default=Path("config.yaml"),
        metavar="FILE",
        help="the study's config (default: %(default)s)",
    )
    parser.add_argument(
        "--sdm", choices=["conda"], help="as for a run: use the scenes' conda environments"
    )
