import pytest

from jostle.analysis.sensitivity.factors import discover
from jostle.errors import JostleError
from support.sweeps import collected


def sweep(variations, names=None, count=30):
    rows = [{"success": i % 2, "variations": variations(i)} for i in range(count)]
    return discover(collected(rows), names)


def arena(i):
    return {
        "light.intensity": 100 + i,
        "camera": [i / 7, 0.0, -i],
        "pose": {"yaw": i},
        "table": ["oak", "steel"][i % 2],
        "wet": i > 3,
        "gain": [0.3, 0.1 + 0.2, 2][i % 3],
        "sky": "blue",
    }


def test_each_kind_of_variation_is_discovered():
    found = sweep(arena)
    assert {factor.name: factor.choices for factor in found.factors} == {
        "camera[0]": (),
        "camera[2]": (),
        "gain": ("0.3", "2"),
        "light.intensity": (),
        "pose.yaw": (),
        "table": ("oak", "steel"),
        "wet": ("false", "true"),
    }
    assert found.dropped == ["camera[1]", "sky"]
    light = found.factors[3]
    assert light.unscaled(light.values) == pytest.approx(range(100, 130))


def test_a_named_variation_keeps_its_components():
    assert [f.name for f in sweep(arena, ["camera", "pose"]).factors] == [
        "camera[0]",
        "camera[2]",
        "pose.yaw",
    ]
    assert [f.name for f in sweep(arena, ["camera[2]"]).factors] == ["camera[2]"]


@pytest.mark.parametrize("gap", [None, {}, {"a": 1}, {"a": 1, "b": None}, {"a": 1, "b": 1e999}])
def test_a_row_that_lacks_a_factor_is_skipped_and_named(gap):
    found = sweep(lambda i: gap if i == 4 else {"a": i, "b": -i})
    assert (len(found.matches), found.incomplete) == (29, 1)
    assert "line 5" in found.warnings[0]


def test_a_factor_that_many_rows_lack_is_left_out_unless_named():
    def variations(i):
        return {"a": i} | ({"b": i} if i < 15 else {})

    found = sweep(variations)
    assert (len(found.matches), found.dropped) == (30, ["b"])
    assert "--factors" in found.warnings[0]
    assert len(sweep(variations, ["a", "b"]).matches) == 15


def test_an_identifier_is_left_out():
    found = sweep(lambda i: {"a": i, "id": f"episode-{i}"}, count=100)
    assert found.dropped == ["id"]
    assert "100 choices" in found.warnings[0]


@pytest.mark.parametrize(
    ("variations", "names", "cause"),
    [
        (lambda i: {"a": "7" if i == 7 else i}, None, "'a' is a number at line 1.*text at line 8"),
        (lambda i: {"a": True if i == 7 else i}, None, "'a' is a number at line 1.*text at line 8"),
        (lambda i: {"a": [i] if i else i}, None, "single value at line 1.*vector at line 2"),
        (lambda i: {"a.b": i, "a": {"b": -i}}, None, "both called 'a.b'"),
        (lambda i: {"a": 10**400 * i}, None, "'a' is too large"),
        (lambda i: {}, None, 'No episode has any "variations"'),
        (lambda i: {"a": 1}, None, "No factor varies.*the same a"),
        (lambda i: {"ab"[i % 2]: i}, None, "missing from over 20%"),
        (lambda i: {"ab"[i % 2]: i}, ["a", "b"], "No episode has all of a and b"),
        (lambda i: {"a": [i] * 101}, None, "the limit is 100"),
        (arena, ["tabel"], "Did you mean 'table'"),
    ],
)
def test_refusals_name_the_cause(variations, names, cause):
    with pytest.raises(JostleError, match=cause):
        sweep(variations, names)


def test_a_factor_of_two_kinds_can_be_left_out():
    assert len(sweep(lambda i: {"a": i, "b": i or "none"}, ["a"]).factors) == 1


def test_numbers_in_quotes_are_choices_with_a_warning():
    found = sweep(lambda i: {"a": str(i % 3 / 2)})
    assert found.factors[0].choices == ("0.0", "0.5", "1.0")
    assert "in quotes" in found.warnings[0]
