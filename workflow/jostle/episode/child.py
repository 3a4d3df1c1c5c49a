"""What a worker and a policy's host both do before they run any user's code."""

import faulthandler
import signal
import sys
from pathlib import Path

from jostle.loading import distrust_file_times


def settle_in() -> None:
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR2, chain=True)  # The supervisor sends it at a time-out.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the supervisor's to handle.
    distrust_file_times()
    sys.path.insert(0, str(Path.cwd()))
    del sys.argv[1:]
