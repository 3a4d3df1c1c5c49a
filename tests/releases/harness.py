"""Running the `jostle` command of this checkout or of an earlier commit, as a user would."""

import json
import os
import re
import subprocess
import sys
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.parquet as pq

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BIN = Path(sys.executable).parent


@dataclass
class Jostle:
    """The commands of `checkout`, run in the study `folder`."""

    folder: Path
    checkout: Path = ROOT
    variables: dict = field(default_factory=dict)
    libraries: list = field(default_factory=list)
    """More folders to import from."""

    def __call__(self, *arguments):
        return self.run("jostle", *arguments)

    def run(self, program, *arguments, code=0):
        """All that the program printed. It must exit with `code`."""
        paths = [self.checkout / "workflow", self.checkout / "tests", self._claimed_versions]
        search_paths = {
            "PYTHONPATH": os.pathsep.join(map(str, [*paths, *self.libraries])),
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        }
        done = subprocess.run(
            [BIN / program, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | search_paths | self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=3000,
        )
        assert done.returncode == code, done.stdout
        return done.stdout

    def claim_versions(self, versions):
        """Have the simulators report these versions, since they are part of each id."""
        for name, version in versions.items():
            record = self._claimed_versions / f"{name.replace('-', '_')}-{version}.dist-info"
            record.mkdir(parents=True, exist_ok=True)
            (record / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")

    @property
    def _claimed_versions(self):
        return self.folder.with_name(f"{self.folder.name}.versions")

    def plan(self):
        """How many episodes a run would simulate, and how many it would reuse."""
        counts = re.search(r"([\d,]+) episodes? to simulate, and ([\d,]+) to reuse", self("plan"))
        return tuple(int(count.replace(",", "")) for count in counts.groups())

    def stored(self):
        """The valid rows of the store's Parquet files, by id."""
        files = (self.folder / "results/store/episodes").glob("*.parquet")
        rows = (row for file in files for row in pq.read_table(file).to_pylist())
        return {row["episode"]: row for row in rows if row["status"] != "error"}

    def write_journal(self, rows):
        """Add rows to the store, in format 1 of docs/store.md."""
        lines = [json.dumps(entry).encode() for entry in [{"format": 1}, *rows]]
        path = self.folder / "results/store/journals/written.journal"
        path.parent.mkdir(parents=True)
        path.write_bytes(b"".join(b"%08x %s\n" % (zlib.crc32(line), line) for line in lines))


def git(*arguments):
    """Git's output, or nothing where it fails, as it does outside a repository."""
    try:
        done = subprocess.run(["git", *map(str, arguments)], cwd=ROOT, capture_output=True)
    except FileNotFoundError:
        return b""
    return b"" if done.returncode else done.stdout


def check_out(commit, folder):
    """A copy of the commit's files in `folder`, or None if git doesn't have it."""
    if not (packed := git("archive", commit)):
        return None
    folder.mkdir(parents=True)
    subprocess.run(["tar", "x"], input=packed, cwd=folder, check=True)
    imported = Jostle(folder, folder).run("python", "-c", "import jostle; print(jostle.__file__)")
    assert Path(imported.strip()).is_relative_to(folder), "The installed Jostle hides the commit's."
    return folder
