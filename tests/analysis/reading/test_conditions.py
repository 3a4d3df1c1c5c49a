import pytest

from jostle.analysis.reading.standard import reading_notes, standardise
from jostle.api import JostleError, compare, curves, read_results
from support.results import own_table, played


def sweep(clean=("clean", ""), names=("blur", "blur"), policy="a"):
    steps = [(*clean, 10), (names[0], 1, 9), (names[1], 2, 1)]
    return [
        {"policy": policy, "seed": seed, "condition": name, "level": level, "success": seed < wins}
        for name, level, wins in steps
        for seed in range(10)
    ]


CONTROL = standardise(sweep())


@pytest.mark.parametrize("name", ["none", "Baseline", "NOMINAL", "NA"])
@pytest.mark.parametrize("level", ["", 0])
def test_a_synonym_is_clean(name, level):
    found = standardise(sweep((name, level)))
    assert found.equals(CONTROL)
    assert reading_notes(found) == [f"The condition '{name}' counts as clean."]
    assert standardise(found, clean=name).equals(CONTROL)


def test_a_synonym_beside_clean_is_a_condition_of_its_own():
    rows = sweep() + sweep(("baseline", ""))[:10]
    assert "baseline" in standardise(rows)["condition"].to_pylist()
    with pytest.raises(JostleError, match="a has clean episodes already"):
        standardise(rows, clean="baseline")


def test_each_policy_may_have_its_own_word_for_clean():
    found = standardise(sweep() + sweep(("none", ""), policy="b"))
    assert found["condition"].to_pylist().count("clean") == 20


def test_any_other_name_needs_the_option():
    rows = sweep(("Original", ""))
    assert "--clean NAME" in reading_notes(standardise(rows))[0]
    assert standardise(rows, clean="original").equals(CONTROL)
    with pytest.raises(JostleError, match="Did you mean 'Original'"):
        standardise(rows, clean="orig")
    with pytest.raises(JostleError, match="Leave out --clean"):
        standardise(own_table(played("a", [1], condition="fog")), clean="fog")


def test_level_0_is_clean_only_when_asked():
    unasked = standardise(sweep(("blur", 0)))
    assert "clean" not in unasked["condition"].to_pylist()
    assert "--clean 'level=0'" in reading_notes(unasked)[0]
    asked = standardise(unasked, clean="level=0")
    assert asked.equals(CONTROL)
    assert not reading_notes(asked)


def test_two_sweeps_level_0_count_once_for_each_start():
    found = standardise(sweep(("blur", 0)) + sweep(("fog", 0), ("fog", "fog")), clean="level=0")
    assert [curve["points"][0]["episodes"] for curve in curves(found).curves] == [10, 10]
    assert "Left out: 10 clean episodes" in reading_notes(found)[0]


@pytest.mark.parametrize("typed", ["BLUR", "Blur.", "\uff42lur"])
def test_a_condition_typed_another_way_takes_its_usual_spelling(typed):
    rows = sweep()
    rows[10]["condition"] = typed
    assert standardise(rows).equals(CONTROL)


def test_a_lost_level_is_pointed_at():
    rows = sweep()
    rows[10]["level"] = ""
    assert "Some episodes of 'blur' have no level" in reading_notes(standardise(rows))[0]


def test_files_with_different_levels_of_one_condition_do_not_pair(tmp_path):
    for name, condition, level in (("a", "blur", 1), ("b", "Blur", 2)):
        rows = "".join(f"{seed},{condition},{level},{level == 1}\n" for seed in range(20))
        (tmp_path / f"{name}.csv").write_text("seed,condition,level,success\n" + rows)
    table = read_results(tmp_path / "a.csv", tmp_path / "b.csv")
    assert table["condition"].unique().to_pylist() == ["blur/level=1", "blur/level=2"]
    assert compare(table, baseline="a").exit_code == 2
