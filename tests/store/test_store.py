import errno
import fcntl
import shutil
import tempfile
import tracemalloc
import zlib
from base64 import b64encode
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jostle.errors import JostleError
from jostle.store.hashes import file_hash
from jostle.store.journal import Journal
from jostle.store.layout import Results
from jostle.store.lock import lock
from jostle.store.rows import as_table
from jostle.store.runs import COMPLETE, altered, is_complete, record_hashes
from jostle.store.store import Store
from support.stored import flip, journal_of, row, snapshot

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
any_row = st.one_of(
    st.builds(row, st.integers(0, 4), st.sampled_from(["ok", "no_effect"]), success=st.booleans()),
    st.builds(row, st.integers(0, 4), st.just("error"), st.integers(1, 3)),
)
one_file = st.lists(any_row, min_size=1, max_size=4, unique_by=lambda row: row["episode"])


@pytest.fixture
def results(tmp_path):
    return Results(tmp_path / "results")


def seeds(results):
    store = Store(results)
    return sorted(store.read(store.index())["seed"].to_pylist())


@quick
@given(st.lists(one_file, min_size=1, max_size=4), st.integers(1, 4))
def test_merged_stores_give_a_valid_row_then_the_first_by_name(files, split):
    with tempfile.TemporaryDirectory() as folder:
        one, other, named = Results(Path(folder, "one")), Results(Path(folder, "other")), {}
        for place, rows in enumerate(files):
            named[Store(one if place < split else other).add_table(as_table(rows)).name] = rows
        if other.root.exists():
            shutil.copytree(other.root, one.root, dirs_exist_ok=True)
        in_order = [row for name in sorted(named) for row in named[name]]
        ranked = sorted(in_order, key=lambda row: (row["status"] == "error", -row["attempt"]))
        best = {
            row["episode"]: (row["status"], row["success"], row["attempt"]) for row in ranked[::-1]
        }

        store = Store(one)
        assert {id: stored[:3] for id, stored in store.index().items()} == best
        taken = [store.take(path, rows) for path, rows in store.winning_rows(best).items() if rows]
        for table in (store.read(best), pa.concat_tables(taken)):
            found = table.select(["episode", "status", "success", "attempt"]).to_pydict().values()
            assert sorted(zip(*found, strict=True)) == sorted((k, *v) for k, v in best.items())


@quick
@given(st.integers(0, 10**6), st.integers(1, 255), st.booleans())
def test_an_altered_or_truncated_file_is_named_and_never_read(place, bits, truncated):
    with tempfile.TemporaryDirectory() as folder:
        results = Results(Path(folder))
        Store(results).add([row(0)])
        path = Store(results).add_table(as_table([row(1), row(2)]))
        content = path.read_bytes()
        path.write_bytes(content[: place % len(content)]) if truncated else flip(path, place, bits)

        store = Store(results)
        assert list(store.index()) == [row(0)["episode"]]
        assert path.name in store.damage[path]
        store.tidy()
        assert [file.name for file in results.damaged.iterdir()] == [path.name]
        assert len(store.files()) == 1


def test_decay_that_a_cached_hash_hides_is_caught_by_the_pages_checksums(results, monkeypatch):
    path = Store(results).add_table(as_table([row(1)]))
    seed = pq.read_metadata(path).row_group(0).column(3)
    flip(path, seed.data_page_offset - 1)
    monkeypatch.setattr(Store, "hash", lambda self, path: path.stem)
    store = Store(results)
    assert len(store.read([row(1)["episode"]])) == 0
    assert path in store.damage


def test_a_foreign_file_is_named(results):
    results.episodes.mkdir(parents=True)
    pq.write_table(pa.table({"x": [1]}), draft := results.episodes / "x")
    path = draft.rename(results.episodes / f"{file_hash(draft)}.parquet")
    store = Store(results)
    assert store.index() == {}
    assert "can't be read as episodes" in store.damage[path]


def test_the_same_rows_in_any_order_make_the_same_file(results):
    for rows in ([row(1), row(2)], [row(2), row(1)]):
        Store(results).add(rows)
    assert len(Store(results).files()) == 1


def test_tidying_seals_what_killed_jobs_left_and_spares_a_live_journal(results):
    journal_of(results, [row(0), row(1)])
    flip(damaged := journal_of(results, [row(2), row(3)]), -10)
    journal_of(results, [])
    (live := Journal(results.journals)).append(row(4))
    results.episodes.mkdir()
    (draft := results.episodes / ".0123456789ab.draft.parquet").write_bytes(b"PAR1")
    assert seeds(results) == [0, 1, 2, 4]

    Store(results).tidy()
    assert seeds(results) == [0, 1, 2, 4]
    assert list(results.journals.iterdir()) == [live.path]
    assert (results.damaged / damaged.name).exists()
    assert not draft.exists()
    live.close()


def test_a_journal_restores_the_damaged_file_that_it_became(results):
    journal_of(results, [row(0)])
    flip(Store(results).add_table(as_table([row(0)])), 10)
    store = Store(results)
    store.index()
    store.tidy()
    assert seeds(results) == [0]


@pytest.mark.parametrize("name", ["episodes/later.parquet", "journals/later.journal"])
def test_a_newer_format_is_refused_and_left_untouched(results, name):
    journal_of(results, [row(0)])
    Store(results).add([row(1)])
    path = results.root / "store" / name
    if path.suffix == ".journal":
        path.write_bytes(b"%08x %s\n" % (zlib.crc32(b'{"format":3}'), b'{"format":3}'))
    else:
        pq.write_table(pa.table({"x": [1]}, metadata={"jostle": '{"format": 3}'}), path)
    before = snapshot(results.root)
    with pytest.raises(JostleError, match=r"later\.\w+ has format 3.*Upgrade"):
        Store(results).index()
    assert snapshot(results.root) == before


def test_the_lock_is_held_until_its_file_is_closed(results):
    with lock(results), pytest.raises(JostleError, match=r"Another run .*process \d+"):
        lock(results)
    lock(results).close()


def test_a_file_system_without_locks_gets_a_warning(results, monkeypatch, capsys):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    lock(results).close()
    assert "can't be locked" in capsys.readouterr().err


def test_a_run_whose_output_was_altered_is_no_longer_complete(tmp_path):
    (tmp_path / "compare.json").write_text("{}")
    (tmp_path / COMPLETE).touch()
    record_hashes(tmp_path)
    assert is_complete(tmp_path)
    flip(tmp_path / "compare.json", 0)
    assert altered(tmp_path) == [tmp_path / "compare.json"]
    assert not is_complete(tmp_path)


@pytest.mark.parametrize("error", [OSError(errno.EIO, "I/O error"), pa.ArrowMemoryError("full")])
def test_a_sound_file_that_cannot_be_read_just_now_is_not_damaged(results, monkeypatch, error):
    def failing(*_, **__):
        raise error

    path = Store(results).add_table(as_table([row(0)]))
    store = Store(results)
    with monkeypatch.context() as patched:
        patched.setattr(pq.ParquetFile, "read", failing)
        with pytest.raises(JostleError, match=f"Can't read .*{path.name} just now"):
            store.index()
    store.tidy()
    assert seeds(results) == [0]


@pytest.mark.parametrize("folder", ["episodes", "journals"])
def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(results, folder):
    path = getattr(results, folder)
    path.parent.mkdir(parents=True)
    path.symlink_to(path)  # Unlike a lack of permission, a loop stops root too.
    with pytest.raises(OSError, match=folder):
        Store(results).index()


def test_a_journal_is_written_read_and_sealed_a_piece_at_a_time(results, monkeypatch):
    monkeypatch.setattr("jostle.store.journal.PIECE_BYTES", 100_000)
    actions = bytes(30_000)
    journal_of(results, [row(0)])
    Store(results).tidy()  # So that what Arrow imports lazily isn't counted.
    tracemalloc.start()
    try:
        path = journal_of(
            results, (row(number, actions=b64encode(actions).decode()) for number in range(1, 200))
        )
        size, store = path.stat().st_size, Store(results)
        assert len(store.index()) == 200
        assert store.take(path, [0, 100, 198])["seed"].to_pylist() == [1, 101, 199]
        assert len(store.read([row(5)["episode"]])) == 1
        store.tidy()
        assert tracemalloc.get_traced_memory()[1] < size / 5
    finally:
        tracemalloc.stop()
    assert not path.exists()
    assert seeds(results) == list(range(200))
