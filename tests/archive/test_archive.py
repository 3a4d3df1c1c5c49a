"""One study is run once. Each test gets a copy of it."""

import gzip
import io
import os
import random
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from jostle.archive import pack as packing
from jostle.archive.origin import LARGE_BYTES
from jostle.archive.rebuild import archived_plan
from jostle.cli.main import main
from jostle.errors import JostleError
from jostle.run.difference import difference
from jostle.store.layout import Results
from jostle.store.rows import SCHEMA
from jostle.store.store import Store
from support.stored import flip, row, snapshot
from support.studies import Study, dropping, walker

AWKWARD = 'Zoë\'s "best" a/b $(touch x)'
TOY_DRIFT = """
import os, toy_policy

class Drifting(toy_policy.Walk):
    def reset(self, seed):
        super().reset(seed)
        self.step = -1

    def act(self, observation):
        self.step += 1
        return super().act(observation) + (os.environ.get("DRIFT_AT") == str(self.step))
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Its scene runs in an interpreter of its own, and it names a file outside its folder."""
    top = tmp_path_factory.mktemp("finished")
    policies = {
        "a": walker("a") | {"python": "drifting:Drifting", "files": ["weights", "../notes.txt"]},
        AWKWARD: walker("b", gain=1.2),
    }
    study = Study(
        top / 'Zoë\'s "study" $1', [dropping(0.5, id=AWKWARD)], policies=policies, baseline="a"
    )
    (top / "notes.txt").write_text("outside")
    (study.folder / "drifting.py").write_text(TOY_DRIFT)
    (study.folder / "weights").mkdir()
    (study.folder / "weights" / "small.json").write_text("{}")
    with (study.folder / "weights" / "large.pt").open("wb") as file:
        file.truncate(LARGE_BYTES + 1)
    (python := top / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    study.config["scenes"]["reach"]["interpreter"] = "../python"
    study.jostle("run", "--cores", 1)
    return study


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    shutil.copytree(finished.folder.parent, tmp_path / "copy", symlinks=True)
    monkeypatch.chdir(folder := tmp_path / "copy" / finished.folder.name)
    return folder


@pytest.fixture
def jostle(capsys):
    def command(*arguments, code=0):
        capsys.readouterr()
        returned, printed = main(list(map(str, arguments))), "".join(capsys.readouterr())
        assert returned == code, printed
        assert "Traceback" not in printed
        return printed

    return command


@pytest.fixture
def archive(study, jostle, tmp_path):
    path = tmp_path / "a.tar.gz"
    assert "By hash only: weights/large.pt." in jostle("archive", path)
    return path


@pytest.fixture
def unpacked(archive, tmp_path, monkeypatch):
    """Without the large weights, the file from outside, or the scene's interpreter."""
    with tarfile.open(archive) as tar:
        assert not any(name.startswith("/") or ".." in name for name in tar.getnames())
        tar.extractall(tmp_path / "elsewhere")
    (top,) = (tmp_path / "elsewhere").iterdir()
    monkeypatch.chdir(top)
    return top


def run_in(folder, *arguments, code=0):
    moved = Study.__new__(Study)
    moved.folder, moved.calls, moved.save = folder, folder.with_name("calls"), lambda: None
    return moved.jostle("run", *arguments, code=code), moved.simulated()


def test_the_same_results_give_the_same_bytes(archive, jostle, tmp_path):
    store = Store(Results())
    episodes = store.read(store.index())
    shutil.rmtree(Results().episodes)
    for first in (0, 5, 7):  # Other shards, duplicates, and an episode of some other run.
        store.add_table(episodes.slice(first, 6).select(SCHEMA.names))
    store.add([row(1)])
    os.utime("config.yaml", (1, 1))
    jostle("archive", again := tmp_path / "other name.tgz")
    assert again.read_bytes() == archive.read_bytes()


def test_many_episodes_are_packed_into_several_files(study, jostle, monkeypatch):
    monkeypatch.setattr(packing, "EPISODES_PER_FILE", 5)
    jostle("archive", "a.tar.gz")
    with tarfile.open("a.tar.gz") as tar:
        assert sum("/store/" in name for name in tar.getnames()) == 3
    assert "12 valid episodes" in jostle("verify", "a.tar.gz")


def test_unpacked_without_weights_or_simulator_it_rebuilds_the_same_numbers(unpacked, jostle):
    assert "Not here to be checked: 2 files" in jostle("verify")
    assert "0 episodes to simulate, and 12 to reuse" in jostle("plan")
    printed, simulated = run_in(unpacked)
    assert "0 episodes to simulate" in printed
    assert not simulated
    results = Results()
    assert results.latest.resolve() != results.archived.resolve()
    for name in ("episodes.parquet", "receipts.parquet", "compare.json", "curves.json"):
        assert (results.latest / name).read_bytes() == (results.archived / name).read_bytes()
    jostle("prune", "--yes")
    jostle("verify")
    jostle("archive", "again.tar.gz")
    assert "needs ../notes.txt" in jostle("verify", "--rerun", 12, code=2)


@pytest.mark.parametrize(
    ("edit", "warning"),
    [
        (lambda: flip(Path("scenarios.yaml"), 0), "scenarios.yaml differs"),
        (lambda: flip(Path("toy_policy.py"), 9), "toy_policy.py differs"),
        (lambda: Path("weights/large.pt").write_text("new"), "weights/large.pt differs"),
        (lambda: Path("weights/more.pt").write_text("new"), "weights/more.pt has been added"),
        (lambda: Path("weights/small.json").unlink(), "weights/small.json has been removed"),
    ],
)
def test_an_edited_archive_is_a_study_of_its_own(unpacked, capsys, edit, warning):
    assert archived_plan(Results(), Path("config.yaml"), {})
    edit()
    assert archived_plan(Results(), Path("config.yaml"), {}) is None
    assert warning in capsys.readouterr().err


def test_the_archives_plan_is_not_used_for_another_request_or_when_altered(unpacked):
    assert archived_plan(Results(), Path("config.yaml"), {"seeds": 5}) is None
    assert archived_plan(Results(), Path("other.yaml"), {}) is None
    flip(Results().archived / "plan.json", 100)
    with pytest.raises(JostleError, match=r"plan\.json has changed"):
        archived_plan(Results(), Path("config.yaml"), {})


def test_an_ordinary_study_never_falls_back_on_its_last_plan(study, jostle):
    shutil.rmtree("weights")
    assert "'weights' matches no file" in jostle("plan", code=2)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda: flip(Path("config.yaml"), 0), "config.yaml has changed since the latest run"),
        (lambda: flip(Results().latest / "compare.json", 50), "compare.json isn't as the run"),
        (lambda: flip(Store(Results()).files()[0], 50), "is damaged"),
        (lambda: Store(Results()).files()[0].unlink(), "The store lacks 6 episodes"),
    ],
)
def test_harm_to_a_study_is_found_and_never_archived(study, jostle, harm, message):
    jostle("verify")
    harm()
    assert message in jostle("verify", code=1)
    assert message in jostle("archive", "a.tar.gz", code=2)
    assert not list(Path().glob("*.gz"))


def test_one_changed_byte_is_found_in_any_file_of_an_archive(unpacked, jostle):
    rng = random.Random(0)
    for path, content in snapshot(Path()).items():
        flip(path, rng.randrange(len(content)))
        assert path.name in jostle("verify", code=1)
        path.write_bytes(content)
    jostle("verify")


def test_one_changed_byte_is_found_in_the_packed_file(archive, jostle):
    content = archive.read_bytes()
    for place in (0, 4, 9, 30, len(content) // 2, -6, -1):
        flip(archive, place)
        assert "is damaged" in jostle("verify", archive, code=1)
        archive.write_bytes(content)
    archive.write_bytes(content[:-3])
    jostle("verify", archive, code=1)


@pytest.mark.parametrize(
    ("name", "link"), [("top/../../out", ""), ("{tmp}/out", ""), ("top/results", "{tmp}")]
)
def test_checking_an_archive_writes_nothing_outside_its_folder(
    jostle, tmp_path, monkeypatch, name, link
):
    (scratch := tmp_path / "scratch" / "deeper").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as tar:
        member = tarfile.TarInfo(name.format(tmp=tmp_path))
        if link:
            member.type, member.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(member)
        tar.addfile(tarfile.TarInfo("top/results/out"))
    bad = tmp_path / "bad.tar.gz"
    bad.write_bytes(packing.GZIP_HEADER + gzip.compress(content.getvalue())[10:])
    assert member.name in jostle("verify", bad, code=1)
    assert list(snapshot(tmp_path)) == [bad]


def test_stores_that_disagree_are_reported(study, jostle):
    store = Store(Results())
    first = store.table(store.files()[0]).to_pylist()[0]
    store.add([first | {"trajectory_digest": "other", "actions": "", "step_digests": ""}])
    assert f"disagree on 1 episode, such as {first['episode'][:12]}" in jostle("verify", code=1)


def test_a_rerun_says_at_which_step_episodes_part(study, jostle, monkeypatch):
    assert "Simulated 12 episodes again: all match" in jostle("verify", "--rerun", 20)
    monkeypatch.setenv("DRIFT_AT", "2")
    printed = jostle("verify", "--rerun", 20, code=1)
    assert printed.count("they part at step 2: the policy chose another action") == 6
    assert "6 came out differently" in printed


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"step_digests": b"1111222X3333"}, "step 1: the same action led to another state"),
        ({"start_digest": "other"}, "at the start"),
        ({"steps": 1, "actions": b"a", "step_digests": b"1111"}, "`steps` was 3, and is now 1"),
        ({"status": "error", "reason": "fire"}, "error: fire"),
    ],
)
def test_each_way_of_parting_is_told(change, said):
    stored = row(0, steps=3, start_digest="s", actions=b"abc", step_digests=b"111122223333")
    assert said in difference(stored, stored | change)


@pytest.mark.slow
def test_snakemake_can_draw_list_and_report_a_study_with_awkward_names(study):
    before = snapshot(Results().latest), snapshot(Results().episodes)
    assert "aggregate_receipts" in run_in(study, "--dag")[0]
    assert "rule simulate:" in run_in(study, "-n", "--config", "seeds=4")[0]
    run_in(study, "--report", "snakemake.html")
    assert "report.html" in Path("snakemake.html").read_text()
    assert (snapshot(Results().latest), snapshot(Results().episodes)) == before
    assert not list(study.parent.rglob("x"))
