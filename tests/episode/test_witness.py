"""Each Python raises other audit events from pathlib and glob. The witness sees the same in all."""

import subprocess

import pytest

from support.docs import ROOT
from support.environments import interpreter

READER = """
import glob, os, sys
from pathlib import Path
from jostle.episode.witness import Witness

witness = Witness()
witness.start()
list(Path("a").iterdir()), list(Path("a").glob("*.pt")), list(Path("a").rglob("*.xml"))
glob.glob("a/*.npy"), Path("no").exists(), os.path.isfile("none"), os.open("a/x", os.O_RDONLY)
(Path("latest").resolve() / "y").read_text()
print(*sorted({os.path.relpath(each.path) for each in witness.report()["sightings"]}))
"""


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.10", "3.12", "3.13"])
def test_every_python_shows_the_same_reads(tmp_path, version):
    (tmp_path / "a").mkdir()
    for name in "xy":
        (tmp_path / "a" / name).touch()
    (tmp_path / "latest").symlink_to("a")
    (tmp_path / "reader.py").write_text(READER)
    command, variables = [interpreter(version), "reader.py"], {"PYTHONPATH": ROOT / "workflow"}
    seen = subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)
    assert seen == "a/* a/**/*.xml a/*.npy a/*.pt a/x a/y latest/y no none\n"
