"""The guard that ends a worker's or a server's processes when their supervisor is killed."""

import subprocess

# Its input ends when the supervisor does, even by `kill -9`.
SCRIPT = """
read _
signal=TERM
for ((tenth = 0; tenth < $1; tenth++)); do
    kill -"$signal" -- "-$0" || exit
    signal=0
    sleep 0.1
done
kill -KILL -- "-$0"
"""


class Guard:
    """A small process that outlives this one, to stop a process group."""

    def __init__(self, group: int, grace_s: float = 0) -> None:
        """With `grace_s`, the group gets SIGTERM that long before SIGKILL."""
        self._process = subprocess.Popen(
            ["bash", "-c", SCRIPT, str(group), str(round(10 * grace_s))],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def dismiss(self) -> None:
        self._process.kill()
        self._process.communicate()
