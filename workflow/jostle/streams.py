"""Standard output and standard error, whose reader may leave before the work is done."""

import errno
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

READER_LEFT = (errno.EPIPE, errno.EIO)
"""The errors of a pipe that `head` has closed, and of a terminal that has hung up."""


@cache
def outlive_readers() -> None:
    """Discard what can no longer be shown, so that neither the work nor the exit code suffers."""
    for fd, name in ((1, "stdout"), (2, "stderr")):
        if stream := getattr(sys, f"__{name}__"):
            # Beneath the stream, since libraries hold on to the stream itself.
            raw = getattr(stream.buffer, "raw", stream.buffer)
            raw.write = partial(_write_or_discard, raw.write, fd)
        else:  # It was closed from the start.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115


def _write_or_discard(write: Callable[[Any], int], fd: int, data: Any) -> int:
    try:
        return write(data)
    except OSError as error:
        if fd == 1 and error.errno not in READER_LEFT:  # Results that a full disk cut short.
            raise
        return len(data)
