"""`python -m jostle.stages STAGE PATH...` calls `main` in the module of that name."""

import importlib
import signal
import sys
from pathlib import Path

from jostle.errors import exit_code


def run(stage: str, *paths: str) -> int:
    importlib.import_module(f"jostle.stages.{stage}").main(*map(Path, paths))
    return 0


# So that workers and servers are stopped.
signal.signal(signal.SIGTERM, signal.default_int_handler)
sys.exit(exit_code(lambda: run(*sys.argv[1:])))
