"""The two promises of docs/releases.md, against what commit 2087580 offered and wrote.

Never write first_release/ again. It holds:

- surface.txt: what surface.py printed.
- study/: a backend and effects from that manual, more of their kind, its Snakefile and profiles.
- archive.tar.gz: of a first run, which had a set `dropped`, no set `killed`, and some errors.
- results.tar.gz: results/ after that run, a second without `dropped`, and a third that was killed
  in the fourth episode of `killed`. Logs, figures and the like are left out.
"""

import csv
import json
import re
import shutil
import subprocess
from base64 import b64decode

import h5py
import pyarrow.parquet as pq
import pytest

from releases.golden import differences, pin
from releases.harness import HERE, Jostle

WRITTEN = HERE / "first_release"
# Both are part of the id of an episode on a user's backend, wherever they are installed.
ENGINES = {"mujoco": "3.9.0", "sapien": "3.0.3"}
# Defaults that were changed on purpose. The old value must still be accepted.
CHANGED_DEFAULTS = {"jostle.api.compare(unit='scenario')"}
PUBLIC_IN_PLAN = ("format", "config", "sets", "versions", "details")


def unpack(name, folder):
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "xf", WRITTEN / name], cwd=folder, check=True)
    return folder


def user_of(folder):
    jostle = Jostle(folder, variables={"EPISODES_BEGUN": str(folder.parent / "begun")})
    jostle.claim_versions(ENGINES)
    return jostle


def simulated_any(jostle):
    return (jostle.folder.parent / "begun").exists()


@pytest.fixture
def stored(tmp_path):
    return user_of(unpack("results.tar.gz", shutil.copytree(WRITTEN / "study", tmp_path / "old")))


def rows(run, name="episodes"):
    return pq.read_table(run / f"{name}.parquet").to_pylist()


def journal_rows(jostle):
    (journal,) = jostle.folder.glob("results/store/journals/*.journal")
    entries = [json.loads(line[9:]) for line in journal.read_bytes().splitlines()[1:]]
    binary = ("actions", "step_digests")
    return {e["episode"]: e | {name: b64decode(e[name]) for name in binary} for e in entries}


def needed(jostle):
    """The stored rows that the study asks for: the second run's, and the killed job's."""
    second, valid = jostle.folder / "results/previous", jostle.stored()
    return {row["episode"]: valid[row["episode"]] for row in rows(second)} | journal_rows(jostle)


def assert_same_episodes(expected, found):
    assert found.keys() == expected.keys()
    pinned = ({id: pin(id[:12], row) for id, row in side.items()} for side in (expected, found))
    assert not differences(*pinned)


def test_every_name_flag_and_key_is_still_there(tmp_path):
    then = set((WRITTEN / "surface.txt").read_text().splitlines())
    now = set(Jostle(tmp_path).run("python", HERE / "surface.py").splitlines())
    gone = then - now - CHANGED_DEFAULTS
    assert not sorted(line for line in gone if not line.startswith("required: "))
    demands = [re.fullmatch(r"required: (.*)[(. ][^(. ]+", line) for line in now - then]
    assert not [demand[0] for demand in demands if demand and demand[1] in then]


def test_its_store_leaves_nothing_to_simulate(stored):
    assert stored.plan() == (0, len(needed(stored)))


def test_its_archive_verifies(tmp_path):
    Jostle(tmp_path)("verify", WRITTEN / "archive.tar.gz")


@pytest.mark.slow
def test_its_store_is_pruned_and_then_reused_whole(stored):
    wanted, everything = needed(stored), stored.stored().keys() | journal_rows(stored).keys()
    searched = {
        row["episode"] for row in rows(stored.folder / "results/previous") if row["searched"]
    }
    assert searched
    assert wanted.keys() < everything

    stored("prune", "--yes")  # By the plans that the release wrote.
    stored.run("snakemake", "--cores=1")
    assert not simulated_any(stored)
    reported = rows(stored.folder / "results/latest")
    assert {row["episode"] for row in reported} == wanted.keys()
    assert {row["episode"] for row in reported if row["searched"]} == searched

    stored("prune", "--yes")  # By today's.
    assert_same_episodes(wanted, stored.stored())
    stored("verify")


@pytest.mark.slow
def test_its_study_backends_and_effects_give_the_same_episodes(stored, tmp_path):
    fresh = user_of(shutil.copytree(WRITTEN / "study", tmp_path / "fresh"))
    fresh.run("snakemake", "--cores=1", "--until=aggregate_receipts")
    assert simulated_any(fresh)
    then, now = needed(stored), fresh.stored()
    assert_same_episodes(then, now)
    for id, row in then.items():
        assert row.keys() <= now[id].keys()
        for column in ("resolved", "setup"):
            assert set(keys(json.loads(row[column]))) <= set(keys(json.loads(now[id][column])))


@pytest.mark.slow
def test_its_episodes_get_a_new_measure_with_no_policy(stored, tmp_path):
    fresh = user_of(shutil.copytree(WRITTEN / "study", tmp_path / "fresh" / "study"))
    found = []
    for jostle in (stored, fresh):
        (jostle.folder / "far.py").write_text("def far(scene): return scene.state()[0]\n")
        config, line = jostle.folder / "config.yaml", "    tasks: [slide]\n"
        measures = "    measures: {far: {python: 'far:far', take: mean}}\n"
        config.write_text(config.read_text().replace(line, line + measures))
        jostle.run("snakemake", "--cores=1", "--until=aggregate_receipts")
        table = max(jostle.folder.glob("results/runs/*/failures.json"))
        slider = [row for row in rows(table.parent) if row["scene"] == "slider"]
        found.append([(r["episode"], r["far"], r["roughness"], r["failure"]) for r in slider])
    assert (simulated_any(stored), simulated_any(fresh)) == (False, True)
    assert found[0] == found[1]
    assert None not in {far for _, far, _, _ in found[0]}


@pytest.mark.slow
def test_its_slurm_profile_is_accepted(stored):
    stored.run("snakemake", "--profile=slurm", "--dry-run")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    (folder,) = unpack("archive.tar.gz", tmp_path_factory.mktemp("archive")).iterdir()
    return user_of(folder)


@pytest.mark.slow
def test_its_archive_answers_replays_reruns_and_exports(archive, tmp_path):
    archived = archive.folder / "results/runs/archived"
    then = json.loads((archived / "compare.json").read_text())
    archive.run("jostle", "compare", "--json", tmp_path / "now.json", code=then["exit_code"])
    assert json.loads((tmp_path / "now.json").read_text())["verdict"] == then["verdict"]

    valid = [row for row in rows(archived) if row["status"] == "ok"]
    dimmed = next(row for row in valid if row["condition"] == "dim")
    searched = next(row for row in valid if row["searched"])
    archive("replay", dimmed["episode"][:12], "--output", tmp_path / "dimmed.gif")
    assert (tmp_path / "dimmed.gif").exists()
    archive("replay", searched["episode"])  # It exits with 1 if a step differs.
    Jostle(archive.folder)("verify", "--rerun", 1000)

    archive("export", tmp_path / "demos.hdf5", "--condition", "dim", "--limit", 1)
    with h5py.File(tmp_path / "demos.hdf5") as file:
        demo = file["data/demo_0"]
        assert {"obs", "next_obs", "actions", "rewards", "dones", "states"} <= set(demo)
        assert {"states", "front_image"} <= set(demo["obs"])
        assert set(demo.attrs) >= {
            *("num_samples", "episode", "policy", "task", "condition", "seed", "params"),
            *("variations", "instruction"),
        }


@pytest.mark.slow
def test_its_archive_is_rebuilt_with_every_file_column_and_key(archive):
    archive.run("jostle", "run", "--cores=1", code=2)  # As then, since some episodes are errors.
    assert not simulated_any(archive)
    then, now = (archive.folder / "results" / name for name in ("runs/archived", "latest"))
    assert now.resolve() != then.resolve()
    for name in ("episodes", "receipts"):
        old, new = (pq.read_table(run / f"{name}.parquet") for run in (then, now))
        assert new.select(old.column_names).equals(old)
    assert not sorted(set(contents(then)) - set(contents(now)))
    archive("verify")


def contents(run):
    """A line for each of a run's files, and for each column or key in it."""
    for path in run.rglob("*.*"):
        name = re.sub(r"[0-9a-f]{8,}", "<hash>", str(path.relative_to(run)))
        if name.startswith("gallery/"):  # It is the report's own material.
            continue
        yield name
        found = []
        if path.suffix == ".csv":
            found = next(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))
        elif path.suffix == ".parquet":
            found = keys(json.loads(pq.read_schema(path).metadata[b"jostle"]))
        elif path.suffix == ".jsonl":
            found = keys([*map(json.loads, path.read_text().splitlines())])
        elif name == "plan.json":
            found = [k for k in keys(json.loads(path.read_text())) if k[0] in PUBLIC_IN_PLAN]
        elif path.suffix == ".json":
            found = keys(json.loads(path.read_text()))
        yield from (f"{name}: {key}" for key in found if not _names_a_package_or_file(name, key))


def _names_a_package_or_file(file, key):
    by_name = file in ("origin.json", "plan.json", "hashes.json")
    return by_name and len(key) > 1 and key[0] in ("installed", "versions", "files")


def keys(value, path=()):
    """The path to each key of a JSON value, whatever its place in a list."""
    if isinstance(value, list):
        for item in value:
            yield from keys(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key)
            yield from keys(item, (*path, key))
