"""Each guide in docs/guides/, followed from an empty folder.

Its `sh` blocks are run, and the files that its blocks name are written. A `bash` block installs
something, for which the test provides.
"""

import os
import re
import subprocess

import pytest

from support.benchmarks import home_with_libero_assets, libero_python
from support.checkpoints import libraries
from support.docs import ROOT, blocks, write_files
from support.servers.stand_in import StandIn
from support.studies import BIN

pytestmark = pytest.mark.slow


def follow(guide, folder, edit=lambda text: text, **variables):
    """Returns all that the guide's commands printed."""
    write_files(page := f"docs/guides/{guide}.md", folder)
    for file in folder.glob("*.yaml"):
        file.write_text(edit(file.read_text()))
    done = subprocess.run(
        ["bash", "-e", "-c", "".join(blocks(page, "sh"))],
        cwd=folder,
        env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def shows_what_the_guide_does(guide, printed):
    (shown,) = blocks(f"docs/guides/{guide}.md", "text")
    return all(line in printed for line in shown.splitlines())


def test_find_what_breaks(tmp_path):
    printed = follow("find-what-breaks", tmp_path)
    assert shows_what_the_guide_does("find-what-breaks", printed), printed
    assert re.search(r"found-delay_action .* drop", printed)


def test_gate_in_ci(tmp_path):
    printed = follow("gate-in-ci", tmp_path)
    assert "exit code 1" in printed
    assert "\n0 episodes to simulate" in printed
    assert "`twitchy` is worse than `damped`" in (tmp_path / "gate/summary.md").read_text()


def test_train_against_a_weakness(tmp_path):
    printed = follow("train-against-a-weakness", tmp_path, PYTHONPATH=str(libraries()))
    assert "after is better than before" in printed


def test_why_is_the_score_low(tmp_path):
    printed = follow("why-is-the-score-low", tmp_path)
    assert shows_what_the_guide_does("why-is-the-score-low", printed), printed


def test_libero_for_a_paper(tmp_path):
    """With three steps to an episode, and a server that keeps still."""
    (tmp_path / ".envs").mkdir()
    (tmp_path / ".envs/libero").symlink_to(libero_python().parents[1])
    home = home_with_libero_assets(tmp_path / "home")
    with StandIn(policy=lambda _: {"actions": [[0.0] * 7] * 5}) as server:

        def edit(text):
            text = text.replace("ws://localhost:8000", server.url)
            return text.replace("tasks: [0]", "tasks: [0]\n    max_steps: 3")

        follow("libero-for-a-paper", tmp_path, edit, HOME=home)
    page = (ROOT / "docs/guides/libero-for-a-paper.md").read_text()
    for name in re.findall(r"^\| `(\S+)` \|", page, re.MULTILINE):
        assert (tmp_path / "results/latest" / name).is_file()
