import pyarrow as pa

from jostle.report.pairs import MOST_PAIRS, worst_pairs


def episodes(policy, condition, outcomes, start=None):
    """A row for each seed. An outcome is 1, 0, or `x` for one whose perturbation never fired."""
    return [
        {
            "episode": f"{policy} {condition} {seed}",
            "scenario": "base" if condition == "clean" else condition,
            **{"base": "base", "scene": "scene", "task": "task", "steps": 9},
            **{"set": condition.split("/")[0], "condition": condition, "policy": policy},
            "seed": seed,
            "start_digest": start or f"start {seed}",
            "status": "never_fired" if outcome == "x" else "ok",
            "success": outcome == "1",
            "reproducible": None,
        }
        for seed, outcome in enumerate(outcomes)
    ]


def chosen(*groups):
    table = pa.Table.from_pylist([row for group in groups for row in group])
    flags = table["reproducible"].cast(pa.bool_())
    return worst_pairs(table.drop_columns("reproducible").append_column("reproducible", flags))


def test_a_pair_is_one_start_that_succeeded_clean_and_validly_failed():
    clean = episodes("a", "clean", "01111")
    (pair,) = chosen(clean, clean, episodes("a", "fog", "0x100"), episodes("b", "clean", "11111"))
    assert (pair["clean_episode"], pair["episode"]) == ("a clean 3", "a fog 3")
    assert (pair["broken"], pair["pairs"]) == (2, 4)


def test_episodes_that_began_in_different_states_are_no_pair():
    assert chosen(episodes("a", "clean", "11"), episodes("a", "fog", "00", start="other")) == []


def test_a_condition_that_helps_as_often_as_it_hurts_is_not_shown():
    assert chosen(episodes("a", "clean", "1100"), episodes("a", "fog", "0110")) == []
    assert chosen(episodes("a", "clean", "11")) == []
    assert chosen(episodes("a", "fog", "00")) == []


def test_one_broken_start_of_an_irreproducible_policy_may_be_chance():
    def pairs(outcomes):
        rows = episodes("a", "clean", "1" * 6) + episodes("a", "fog", outcomes)
        return chosen([row | {"reproducible": False} for row in rows])

    assert [len(pairs(outcomes)) for outcomes in ("011111", "000000")] == [0, 1]


def test_the_worst_comes_first_and_one_sweep_does_not_crowd_out_the_other_sets():
    sweep = [episodes("a", f"grip/{n}", "0" * n + "1" * (10 - n)) for n in range(5, 10)]
    lone = episodes("a", "search/1", "0")
    pairs = chosen(
        episodes("a", "clean", "1" * 10), *sweep, lone, episodes("a", "fog", "0" + "1" * 9)
    )
    assert len(pairs) == MOST_PAIRS
    assert [pair["condition"] for pair in pairs] == ["grip/9", "search/1", "fog", "grip/8"]
