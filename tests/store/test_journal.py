import resource
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jostle.errors import JostleError
from jostle.store.journal import Journal, is_being_written, read_journal
from jostle.store.layout import Results
from support.stored import flip, journal_of, row

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
reasons = st.lists(st.text(max_size=20), min_size=1, max_size=5)


def whole(path):
    pieces = list(read_journal(path))
    return [each for rows, _ in pieces for each in rows], sum(damaged for _, damaged in pieces)


def rows_with(reasons):
    return [row(number, reason=reason) for number, reason in enumerate(reasons)]


@quick
@given(reasons, st.floats(0, 1))
def test_a_journal_cut_anywhere_gives_the_whole_lines_before_the_cut(reasons, share):
    with tempfile.TemporaryDirectory() as folder:
        path = journal_of(Results(Path(folder)), rows := rows_with(reasons))
        content = path.read_bytes()
        path.write_bytes(kept := content[: round(share * len(content))])
        assert whole(path) == (rows[: max(kept.count(b"\n") - 1, 0)], 0)


@quick
@given(reasons, st.integers(0, 10**6), st.integers(1, 255))
def test_a_changed_byte_is_never_read_as_data(reasons, place, bits):
    with tempfile.TemporaryDirectory() as folder:
        path = journal_of(Results(Path(folder)), rows := rows_with(reasons))
        flip(path, place, bits)
        found, damaged = whole(path)
        assert all(each in rows for each in found)
        assert len(found) >= len(rows) - 2  # A changed line end joins two lines.
        assert damaged or not path.read_bytes().endswith(b"\n") or found == rows  # Hit the space.


def test_a_live_journal_is_told_from_a_killed_jobs(tmp_path):
    journal = Journal(tmp_path)
    assert is_being_written(journal.path)
    journal.close()
    assert not is_being_written(journal.path)


def test_a_write_that_fails_names_the_file_and_keeps_the_rows_before(tmp_path):
    journal = Journal(tmp_path)
    journal.append(row(0))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (journal.path.stat().st_size + 50, limits[1]))
    try:
        with pytest.raises(JostleError, match=f"Can't write .*{journal.path.name}"):
            journal.append(row(1))
        journal.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert whole(journal.path) == ([row(0)], 0)
