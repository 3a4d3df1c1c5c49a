"""The progress line. Jobs may be on other machines, so each counts its episodes in a file."""

import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from jostle.errors import counted

REFRESH_S = 0.25
LOGGED_EVERY_S = 15
"""Where the output is no terminal, and each update is a line of its own."""


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


class Counter:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.written_at = 0.0

    def update(self, count: int) -> None:
        if time.monotonic() - self.written_at > REFRESH_S:
            self.write(count)

    def write(self, count: int) -> None:
        self.written_at = time.monotonic()
        with suppress(OSError):
            self.path.write_text(str(count))


class ProgressLine(threading.Thread):
    def __init__(self, totals: dict[Path, int]) -> None:
        """`totals` has each counter's file, and the count at which its job is done."""
        super().__init__(daemon=True)
        self.totals = totals
        self.counts = dict.fromkeys(totals, 0)
        self.stopping = threading.Event()
        self.began = time.monotonic()
        self.on_terminal = sys.stderr.isatty()

    def run(self) -> None:
        total, shown_at = sum(self.totals.values()), self.began
        first: tuple[float, int] | None = None
        while not self.stopping.wait(REFRESH_S) and (done := self._count()) < total:
            now = time.monotonic()
            if done:  # The rate leaves out the time spent in a queue, probing and starting.
                first = first or (now, done)
            if first and (self.on_terminal or now - shown_at > LOGGED_EVERY_S):
                rate = (done - first[1]) / max(now - first[0], REFRESH_S)
                left = f", about {duration((total - done) / rate)} left" if rate else ""
                self._show(f"Simulated {done:,} of {counted(total, 'episode')}{left}")
                shown_at = now
        if self._count() == total:
            elapsed = duration(time.monotonic() - self.began)
            self._show(f"Simulated {counted(total, 'episode')} in {elapsed}.", last=True)
        elif first and self.on_terminal:
            print(file=sys.stderr)

    def _count(self) -> int:
        for path, total in self.totals.items():
            if self.counts[path] < total:
                with suppress(OSError, ValueError):  # Not begun, or being written.
                    self.counts[path] = int(path.read_text())
        return sum(self.counts.values())

    def _show(self, text: str, last: bool = False) -> None:
        redraw = self.on_terminal
        end = "" if redraw and not last else "\n"
        print(f"\r\x1b[K{text}" if redraw else text, end=end, file=sys.stderr, flush=True)

    def stop(self) -> None:
        self.stopping.set()
        self.join()
