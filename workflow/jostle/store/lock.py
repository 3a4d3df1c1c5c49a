"""One run at a time in a results folder. The kernel frees the lock however its holder dies."""

import fcntl
import os
import socket
import sys
from contextlib import suppress
from typing import TextIO

from jostle.errors import JostleError
from jostle.store.layout import Results


def lock(results: Results) -> TextIO:
    """Lock a results folder until the returned file is closed."""
    results.root.mkdir(parents=True, exist_ok=True)
    file = results.lock.open("a+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with file:
            file.seek(0)
            raise JostleError(
                f"Another run is using {results.root}/ ({file.read().strip()}). Wait for it to "
                "end, or stop it."
            ) from None
    except OSError as error:  # As on Lustre that is mounted without `flock`.
        print(
            f"warning: {results.root}/ can't be locked ({error.strerror}). See to it that only one "
            "run uses it at a time.",
            file=sys.stderr,
        )
    file.truncate(0)
    with suppress(OSError):  # On a full disk, `jostle prune` still needs the lock.
        os.write(file.fileno(), f"process {os.getpid()} on {socket.gethostname()}\n".encode())
    return file
