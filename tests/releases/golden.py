"""Goldens: the ids and digests that each study in studies/ must give. See docs/releases.md."""

import hashlib
import json
import platform
import re
import shutil
import sys
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from releases.harness import HERE, ROOT, Jostle, check_out, git
from support import checkpoints, users_environments

STUDIES = sorted(path.parent.name for path in HERE.glob("studies/*/config.yaml"))
# Named, so that a later release can add fields. A `reason` is prose, and may be reworded.
RECEIPT_FIELDS = (
    *("index", "type", "target", "event", "specified_step", "fired_step"),
    *("applications", "checked", "changed", "exposure", "read"),
)
ARITHMETIC = ("numpy", "numba", "opencv-python", "scipy")
SIMULATORS = ("gymnasium", "mujoco", "robosuite", "sapien")


class Pinned(NamedTuple):
    """What must not change while an episode keeps its id."""

    case: str
    """Its condition, task, policy and seed, for people."""
    status: str
    success: bool
    steps: int
    trajectory: str
    actions: str
    draws: str
    receipts: str


@dataclass
class Golden:
    commit: str | None
    """Whose code was recorded. None stands for the commit that last changed the file."""
    machine: dict
    simulators: dict
    """The versions that the ids cover."""
    episodes: dict
    """By id."""

    @staticmethod
    def path(study):
        return HERE / "goldens" / f"{study}.jsonl"

    @classmethod
    def read(cls, study):
        header, *rows = map(json.loads, cls.path(study).read_text().splitlines())
        return cls(**header, episodes={id: Pinned(*rest) for id, *rest in rows})

    def write(self, study):
        header = asdict(self)
        rows = sorted(header.pop("episodes").items(), key=lambda item: item[1].case)
        lines = [header, *([id, *pinned] for id, pinned in rows)]
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        self.path(study).write_text(text)


class NoVerdictError(Exception):
    """Digests differ, and nothing here can tell whether the code or the machine is the cause."""


def copy_study(study, folder, simulators, code=ROOT):
    shutil.copytree(HERE / "studies/shared", folder)
    shutil.copytree(HERE / "studies" / study, folder, dirs_exist_ok=True)
    jostle = Jostle(folder, code)
    jostle.claim_versions(simulators)
    if study == "checkpoints":
        jostle.claim_versions(checkpoints.VERSIONS)
    if study == "libero":  # Any Python will do for planning.
        (folder / "libero-env").symlink_to(sys.prefix)
    return jostle


def simulate(study, folder, simulators, code=ROOT, sample=False):
    """The Golden that `code` gives on this machine. A `sample` has only each set's first seed."""
    jostle = copy_study(study, folder, simulators, code)
    if study == "libero":
        from support.benchmarks import home_with_libero_assets, libero_python

        (folder / "libero-env").unlink()
        (folder / "libero-env").symlink_to(libero_python().parents[1])
        jostle.variables["HOME"] = home_with_libero_assets(folder.with_name(f"{folder.name}.home"))
    if study == "checkpoints":
        jostle.libraries.append(checkpoints.libraries())
    if study == "maniskill":
        jostle.libraries.append(users_environments.maniskill())
    for path in folder.glob("*.yaml") if sample else ():
        path.write_text(re.sub(r"seeds: \d+", "seeds: 1", path.read_text()))

    jostle("run", "--cores=1", "--until=aggregate_receipts")  # The report would take longer.
    return read_run(jostle)


def read_run(jostle):
    """The Golden of the one run in a study's folder."""
    (table,) = jostle.folder.glob("results/runs/*/episodes.parquet")
    rows = sorted(pq.read_table(table).to_pylist(), key=_case, reverse=True)
    assert not [(_case(row), row["reason"]) for row in rows if row["status"] == "error"]
    stored = jostle.stored()
    setups = [json.loads(row["setup"]) for row in stored.values()]
    versions = dict(sorted(item for setup in setups for item in setup["simulator"].items()))
    episodes = {row["episode"]: pin(_case(row), stored[row["episode"]]) for row in rows}
    return Golden(None, this_machine(), versions, episodes)


def _case(row):
    return "{condition} {task} {policy} {seed}".format(**row)


def pin(case, row):
    """What is pinned of a row of the store."""
    receipts = [
        [*map(receipt.get, RECEIPT_FIELDS)]
        + [json.loads(receipt[side] or "null") for side in ("before", "after")]
        for receipt in row["receipts"]
    ]
    states = [row["start_digest"], row["trajectory_digest"], row["step_digests"].hex()]
    parts = (states, row["actions"].hex(), json.loads(row["draws"]), receipts)
    return Pinned(case, row["status"], row["success"], row["steps"], *map(_digest, parts))


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def differences(expected, found):
    """A line for each episode that has one id, and two results."""
    return [
        f"{expected[id].case}: {', '.join(fields)}"
        for id in expected
        if id in found
        if (
            fields := [
                f for f in Pinned._fields[1:] if getattr(expected[id], f) != getattr(found[id], f)
            ]
        )
    ]


def changes_of_behaviour(study, golden, found, scratch, sample=False):
    """The differences from `golden` that the code causes, as opposed to the machine."""
    changes = differences(golden.episodes, found.episodes)
    unlike = [key for key, value in found.machine.items() if golden.machine.get(key) != value]
    if not (changes and unlike):
        return changes
    commit = golden.commit or _last_change(Golden.path(study))
    if not (commit and (code := check_out(commit, scratch / "recorded-code"))):
        raise NoVerdictError(
            f"{len(changes)} episodes differ, but so does this machine ({', '.join(unlike)}), and "
            "git doesn't have the commit that was recorded. Fetch the whole history."
        )
    expected = simulate(study, scratch / "recorded-study", golden.simulators, code, sample)
    assert expected.episodes.keys() & found.episodes.keys()
    return differences(expected.episodes, found.episodes)


def _last_change(path):
    if git("rev-parse", "--is-shallow-repository").strip() != b"false":
        return None  # In a shallow clone, the newest commit seems to have changed every file.
    return git("log", "-1", "--format=%H", "--", path).decode().strip()


def this_machine():
    """What can change the last bit of a number or a pixel, apart from Jostle's code."""
    processor = re.findall(
        r"^(?:model name|flags|Features)\s*:.*", Path("/proc/cpuinfo").read_text(), re.M
    )
    drivers = [
        *Path("/usr/lib").glob("*/libgallium*.so"),
        *Path("/usr/lib").glob("*/dri/swrast_dri.so"),
        *Path(sys.prefix).glob("lavapipe/conda-meta/*.json"),
    ]
    gpus = [*Path("/dev").glob("nvidia[0-9]*"), *Path("/dev/dri").glob("renderD*")]
    return {
        "processor": _digest(sorted(set(processor))),
        "libc": platform.libc_ver()[1],
        "mesa": _digest(sorted((p.name, p.suffix == ".so" and p.stat().st_size) for p in drivers)),
        "gpus": len(gpus),
        **{
            name: next((found.version for found in metadata.distributions(name=name)), None)
            for name in (*ARITHMETIC, *SIMULATORS)
        },
    }
