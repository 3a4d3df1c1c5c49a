"""The links `latest` and `previous`. `latest` exists only if the last run got to its end."""

import os
import shutil
from pathlib import Path

from jostle.store.layout import Results

COMPLETE = ".complete"
"""In a run's folder: all its episodes are valid, so it needn't be aggregated again."""


def retire_latest(results: Results) -> None:
    """Before anything can refuse or kill a run, so that no gate answers from the run before."""
    if os.path.lexists(results.latest):
        _remove(results.previous)
        results.latest.rename(results.previous)


def link_latest(results: Results, run: Path) -> None:
    _remove(results.latest)
    results.latest.symlink_to(run.relative_to(results.root))


def _remove(link: Path) -> None:
    if link.is_dir() and not link.is_symlink():  # Some ways of copying a study follow its links.
        shutil.rmtree(link)
    link.unlink(missing_ok=True)
