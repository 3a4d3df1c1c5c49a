"""One run at a time in a results folder. The kernel frees the lock however its holder dies."""

import fcntl
import os
import socket
from typing import TextIO

from jostle.errors import JostleError
from jostle.store.layout import Results


def lock(results: Results) -> TextIO:
    """Held until the returned file is closed."""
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
    file.truncate(0)
    print(f"process {os.getpid()} on {socket.gethostname()}", file=file, flush=True)
    return file
