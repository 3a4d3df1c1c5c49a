"""`python -m jostle.stages STAGE PATH...` calls `main` in the module of that name."""

import gc
import importlib
import sys
from pathlib import Path

from jostle.errors import exit_code
from jostle.import_hooks import do_without
from jostle.stopping import stop_on_signals, stop_with_parent
from jostle.streams import outlive_readers

MAY_USE_PANDAS = ("sensitivity", "validate")
"""The stages that import other libraries or a user's effect. In the rest, only pyarrow would."""


def run(stage: str, *paths: str) -> int:
    stop_on_signals()
    stop_with_parent()
    if stage not in MAY_USE_PANDAS:
        do_without("pandas")
    # Most of a small study's time is imports, and a fifth of that the collector's.
    gc.disable()
    module = importlib.import_module(f"jostle.stages.{stage}")
    gc.freeze()
    gc.enable()
    module.main(*map(Path, paths))
    gc.freeze()
    return 0


outlive_readers()
sys.exit(exit_code(lambda: run(*sys.argv[1:])))
