"""The progress line. Jobs may be on other machines, so each counts its episodes in a file."""

import threading
import time
from contextlib import nullcontext, suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TimeRemainingColumn

from jostle.errors import counted

REFRESH_S = 0.25
LOG_EVERY_S = 15  # Where the output is no terminal, and each update takes a new line.
_FINISHED = " in all"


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

    def finish(self, count: int) -> None:
        """Write the last count, which is short of the job's total if it stopped early."""
        self.write(f"{count}{_FINISHED}")

    def write(self, text: int | str) -> None:
        self.written_at = time.monotonic()
        with suppress(OSError):
            self.path.write_text(str(text))


class ProgressLine(threading.Thread):
    def __init__(self, totals: dict[Path, int], verb: str = "Simulated") -> None:
        """`totals` has each counter's file, and the count at which its job is done."""
        super().__init__(daemon=True)
        self.totals, self.verb = totals, verb
        self.counts = dict.fromkeys(totals, 0)
        self.stopping = threading.Event()

    def run(self) -> None:
        console, total = Console(stderr=True, highlight=False), sum(self.totals.values())
        text = self.verb + " {task.completed:,} of " + counted(total, "episode")
        columns = text, BarColumn(20), TimeRemainingColumn(), "left"
        bar = Progress(*columns, console=console, transient=True, speed_estimate_period=3600)
        task, logged_at = bar.add_task("", total=total), time.monotonic()
        with bar if console.is_interactive else nullcontext():
            console.show_cursor()  # Else a killed run would leave the terminal without one.
            while not self.stopping.wait(REFRESH_S) and (done := self._count()) < self._total():
                bar.update(task, completed=done)
                if done and not bar.live.is_started and time.monotonic() > logged_at + LOG_EVERY_S:
                    console.print(bar)
                    logged_at = time.monotonic()
        if (done := self._count()) == self._total():
            elapsed = duration(bar.tasks[0].elapsed or 0)
            console.out(f"{self.verb} {counted(done, 'episode')} in {elapsed}.")

    def _total(self) -> int:
        return sum(self.totals.values())

    def _count(self) -> int:
        for path, total in self.totals.items():
            if self.counts[path] < total:
                with suppress(OSError, ValueError):  # Not begun, or being written.
                    count, finished, _ = path.read_text().partition(_FINISHED)
                    self.counts[path] = int(count)
                    self.totals[path] = int(count) if finished else total
        return sum(self.counts.values())

    def stop(self) -> None:
        self.stopping.set()
        self.join(timeout=5)  # The thread may be stuck on a pipe that nobody reads.
