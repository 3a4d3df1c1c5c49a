"""`python -m jostle.stages STAGE PATH...` calls `main` in the module of that name."""

import importlib
import sys
from pathlib import Path

from jostle.errors import exit_code
from jostle.stopping import stop_on_signals, stop_with_parent
from jostle.streams import outlive_readers


def run(stage: str, *paths: str) -> int:
    stop_on_signals()
    stop_with_parent()
    importlib.import_module(f"jostle.stages.{stage}").main(*map(Path, paths))
    return 0


outlive_readers()
sys.exit(exit_code(lambda: run(*sys.argv[1:])))
