import pytest

from jostle.analysis.sensitivity.episodes import collect, read_rows
from jostle.errors import JostleError
from support.sweeps import collected

GOOD = b'{"success": true, "variations": {"light": 1}}'


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"success": tr', "is not JSON"),
        (b"[1, 2]", "is not a JSON object"),
        (b'{"success": true, "variations": [1]}', '"variations" must be an object'),
        (b'{"success": 0.7}', "must be binary"),
        (b'{"success": 2}', "must be binary"),
        (b'{"success": "false"}', "must be binary"),
        (b'{"success": NaN}', "must be binary"),
    ],
)
def test_a_bad_line_is_reported_by_its_number(tmp_path, line, cause):
    path = tmp_path / "results.jsonl"
    path.write_bytes(b"\n".join([GOOD, b"", line, GOOD]))
    with pytest.raises(JostleError, match=f"results.jsonl, line 3.*{cause}"):
        collect(read_rows([path]), {"success": 1})


def test_a_file_from_windows_reads_the_same_and_counts_once(tmp_path):
    path = tmp_path / "results.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + GOOD + b"\r\n\r\n" + GOOD + b"\r\n")
    rows = [row for _, row in read_rows([path, path])]
    assert rows == [{"success": True, "variations": {"light": 1}}] * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_choice_keeps_its_accent_in_each_encoding(tmp_path, encoding):
    path = tmp_path / "results.jsonl"
    path.write_text('{"success": true, "variations": {"room": "café"}}\n' * 3, encoding=encoding)
    assert [row["variations"] for _, row in read_rows([path])] == [{"room": "café"}] * 3


def test_null_and_absent_outcomes_are_skipped_and_counted():
    episodes = collected([{"success": 1.0}, {"success": None}, {}, {"success": 0}])
    assert episodes.matches == [True, False]
    assert episodes.warnings == ["Skipped 2 rows with a null or no outcome."]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([], "no episodes"), ([{"success": None}], "null success"), ([{"succes": 1}], "'succes'")],
)
def test_no_outcome_at_all_is_refused(rows, cause):
    with pytest.raises(JostleError, match=cause):
        collected(rows)


def test_several_outcomes_must_all_match():
    rows = [{"success": a, "dropped": b} for a in (0, 1) for b in (0, 1)]
    assert collected(rows, {"success": 1, "dropped": 0}).matches == [False, False, True, False]


MIXED = [
    {"policy": p, "job_name": p, "success": s, "env": {"id": s}, "variations": {"wet": bool(s)}}
    for p in "ab"
    for s in (0, 1)
]


def test_a_mixed_file_names_the_filters():
    first, second = collected(MIXED).warnings
    assert "--filter-policy" in first
    assert "--filter job_name=" in second
    assert collected(MIXED, filters={"policy": ["a"]}).warnings == []


@pytest.mark.parametrize(
    ("filters", "lines"),
    [
        ({"policy": ["b"]}, [3, 4]),
        ({"policy": ["a", "b"], "env.id": ["1.0"]}, [2, 4]),
        ({"wet": ["False"]}, [1, 3]),
    ],
)
def test_filters_select_by_field_or_variation(filters, lines):
    assert collected(MIXED, filters=filters).places == [f"line {line}" for line in lines]


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"policy": ["c"]}, "No row has policy=c. Choose from: a, b"),
        ({"task": ["c"]}, "No row has a field 'task'.*job_name"),
        ({"policy": ["a"], "job_name": ["b"]}, "all the filters together"),
        ({"env.id": ["1.0"], "wet": ["False"]}, "all the filters together"),
    ],
)
def test_a_filter_that_selects_nothing_says_why(filters, cause):
    with pytest.raises(JostleError, match=cause):
        collected(MIXED, filters=filters)


def test_an_episode_that_two_sets_share_counts_once():
    row = {"policy": "a", "episode": "e", "base": "b", "seed": 0, "success": True}
    assert (
        len(collected([row | {"set": "x"}, row | {"set": "y"}, row | {"policy": "b"}]).matches) == 2
    )
