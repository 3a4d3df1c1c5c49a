import json
import shutil

import pytest

from jostle.store import hashes
from jostle.store.cache import read_entry, write_entry
from jostle.store.layout import Results

CONTENT = {"size": 7.0, "names": ["é"]}


@pytest.fixture
def entry(tmp_path):
    (tmp_path / "video.mp4").write_bytes(b"frames")
    write_entry(path := tmp_path / "entry.json", CONTENT, [tmp_path / "video.mp4"])
    assert read_entry(path) == CONTENT
    return path


def test_an_entry_cut_anywhere_is_missing(entry):
    whole = entry.read_bytes().rstrip()
    for size in range(len(whole)):
        entry.write_bytes(whole[:size])
        assert read_entry(entry) is None


@pytest.mark.parametrize("text", ["null", "[]", "{}", "3", '"text"', '{"checksum": 1}', "[" * 9999])
def test_other_json_is_missing(entry, text):
    entry.write_text(text)
    assert read_entry(entry) is None


def test_an_edited_entry_and_a_copy_of_another_are_missing(entry):
    assert read_entry(shutil.copy(entry, entry.with_name("other.json"))) is None
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"content": {"size": 8}}))
    assert read_entry(entry) is None


def test_an_entry_is_missing_once_its_file_is_cut_or_gone(entry):
    entry.with_name("video.mp4").write_bytes(b"fra")
    assert read_entry(entry) is None
    entry.with_name("video.mp4").unlink()
    assert read_entry(entry) is None


def test_a_wrong_cached_hash_is_not_believed(tmp_path, monkeypatch):
    monkeypatch.setattr(hashes, "LARGE_BYTES", 0)
    monkeypatch.setattr(hashes, "CLOCK_TICK_NS", -(10**9))
    (path := tmp_path / "weights").write_text("1")
    right = hashes.cached_file_hash(path, results := Results(tmp_path))
    (entry,) = results.cache.glob("hashes/*")
    entry.write_text(entry.read_text().replace(right, "0" * 64))
    assert hashes.cached_file_hash(path, results) == right
