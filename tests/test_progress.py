import os
import pty
import subprocess
import sys

PROGRAM = """
import sys, time
from pathlib import Path
from jostle.stages import progress
from jostle.streams import outlive_readers

outlive_readers()
progress.REFRESH_S = progress.LOG_EVERY_S = 0.001
line = progress.ProgressLine({Path("count"): 1000})
line.start()
for count in (400, 1000):
    progress.Counter(Path("count")).write(count)
    while line.is_alive() and line.counts[Path("count")] < count:
        time.sleep(0.01)
    time.sleep(0.3)
line.stop()
print("the run goes on")
"""


def run(folder, stderr):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=folder,
        env={**os.environ, "TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (0, "the run goes on\n")


def test_a_log_gets_plain_lines(tmp_path):
    with (tmp_path / "log").open("w") as log:
        run(tmp_path, log)
    first, *_, last = (text := (tmp_path / "log").read_text()).splitlines()
    assert first.startswith("Simulated 400 of 1,000 episodes")
    assert last.startswith("Simulated 1,000 episodes in ")
    assert "\x1b" not in text


def test_a_closed_pipe_costs_the_run_nothing(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    run(tmp_path, writing)
    os.close(writing)


def test_a_terminal_keeps_its_cursor_while_the_line_is_shown(tmp_path):
    screen, terminal = pty.openpty()
    run(tmp_path, terminal)
    shown = os.read(screen, 65536).decode(errors="replace")
    os.close(screen)
    os.close(terminal)
    show_cursor = "\x1b[?25h"
    assert "of 1,000 episodes" in shown.partition(show_cursor)[2]
