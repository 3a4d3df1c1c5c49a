"""Telling the user what a run is waiting for, from whichever of its processes waits."""

import hashlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jostle.errors import JostleError
from jostle.files import replacing

NOTICES = "JOSTLE_NOTICES"
"""The variable that names the folder through which a job's notices reach the terminal."""
REMINDERS_S = (10, 60, 300, 900, 1800)
RELAY_EVERY_S = 1


def notify(text: str) -> None:
    """Show a line in the run's terminal. If several jobs send the same line, it is shown once."""
    if not (folder := os.environ.get(NOTICES)):
        print(text, file=sys.stderr)
    elif Path(folder).is_dir():  # A later run may have taken over.
        content = text.encode(errors="replace")
        path = Path(folder, hashlib.sha256(content).hexdigest())
        with suppress(JostleError), replacing(path) as draft:
            draft.write_bytes(content)


def relay_notices(folder: Path) -> None:
    """Print the notices of all the jobs that this process starts from now on."""
    folder.mkdir(parents=True, exist_ok=True)
    os.environ[NOTICES] = str(folder.absolute())

    def relay() -> None:
        shown: set[Path] = set()
        while True:
            time.sleep(RELAY_EVERY_S)
            with suppress(OSError):
                for path in sorted(set(folder.glob("[!.]*")) - shown):
                    print(path.read_text("utf-8"), file=sys.stderr)
                    shown.add(path)

    threading.Thread(target=relay, daemon=True).start()


@contextmanager
def waiting_for(what: str, limit: str | None = None) -> Iterator[None]:
    """Say now and then that the block hasn't ended. `limit` describes its time-out."""
    ended, outlook = threading.Event(), f" The limit is {limit}." if limit else ""

    def remind() -> None:
        for before_s, waited_s in zip((0, *REMINDERS_S), REMINDERS_S, strict=False):
            if ended.wait(waited_s - before_s):
                return
            notify(f"Still waiting for {what}, after {waited_s:g} s.{outlook}")

    threading.Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
