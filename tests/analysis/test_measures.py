import json

import numpy as np
import pyarrow as pa
import pytest

from jostle import api
from jostle.cli.main import main
from support.results import compared, outcome, own_table, played, row_of, write_run

ABOUT = {
    "return": {"better": "higher", "range": [None, None]},
    "tilt": {"better": "lower", "range": [None, None]},
}


def scored(policy, successes=None, count=30, **columns):
    """A row for each scenario. A column is one value, or a sequence with one for each."""
    rows = played(policy, successes or [("ok", None)] * count)
    for name, values in columns.items():
        for row, value in zip(rows, np.broadcast_to(values, len(rows)).tolist(), strict=True):
            row[name] = value
    return rows


def returns(policy, values, **columns):
    return scored(policy, count=len(values), **{"return": values}, **columns)


def study(*groups, **settings):
    return own_table(*groups, measures=ABOUT, **settings)


def ran(*groups, **options):
    return compared(*groups, make=study, **options)


def pooled(document, measure):
    rows = [row for row in document["measures"] if row["measure"] == measure]
    return row_of({"rows": rows}, "rows")


def around(mean, count=30, seed=0):
    return mean + np.random.default_rng(seed).normal(0, 10, count)


def test_a_slower_policy_is_named_and_fails_only_when_steps_gate():
    rows = (
        scored("old", [1] * 20 + [0], steps=[36] * 20 + [150], ends_at_success=True),
        scored("new", [0] + [1] * 20, steps=[150] + [70] * 20, ends_at_success=True),
    )
    document = ran(*rows)
    assert outcome(document) == ("undecided", 0)
    assert "; also: 34 more steps to succeed (70 against 36)." in document["summary"]
    row = pooled(document, "steps")
    assert (row["pairs"], row["baseline_mean"], row["mean"], row["difference"]) == (19, 36, 70, 34)
    assert row["interval"][0] < 34 < row["interval"][1]
    assert (row["verdict"], row["p"]) == ("regression", 2**-18)
    gated = ran(*rows, measures=["success", "steps"])
    assert outcome(gated) == ("regression", 1)
    assert "70 against 36 over 19 pairs in which both succeeded" in gated["summary"]
    assert outcome(ran(*rows, baseline="new", measures="steps")) == ("improvement", 0)
    assert outcome(ran(*rows, measures="steps", margin=50))[1] == 0
    assert outcome(ran(*rows, measures="steps", margin=30))[1] == 1


def test_a_policy_that_never_succeeds_fails_though_it_has_no_steps():
    rows = scored("old", [1] * 20, steps=36), scored("new", [0] * 20, steps=150)
    assert outcome(ran(*rows, measures=["success", "steps"])) == ("regression", 1)
    assert "never succeeded from the same start" in ran(*rows, measures="steps")["refusals"][0]


def test_what_is_compared_depends_on_how_episodes_end():
    def shown(ends, **options):
        rows = [
            scored(policy, [1] * 9, steps=n, ends_at_success=ends, **{"return": n})
            for policy, n in (("old", 70), ("new", 36))
        ]
        return ran(*rows, **options)

    assert {row["measure"] for row in shown(True)["measures"]} == {"steps"}
    assert {row["measure"] for row in shown(False)["measures"]} == {"return"}
    assert outcome(shown(True, measures="return")) == ("regression", 1)
    assert "steps:higher" in shown(False, measures="steps")["refusals"][0]
    assert outcome(shown(False, measures="steps:higher")) == ("regression", 1)


@pytest.mark.parametrize("mean", [1000, -200])
def test_without_success_the_return_gates(mean):
    rows = returns("old", around(mean)), returns("new", around(mean - 30, seed=1))
    document = ran(*rows)
    assert outcome(document) == ("regression", 1)
    assert document["comparisons"] == []
    assert document["policies"][0]["successes"] is None
    assert pooled(document, "return")["mean"] == pytest.approx(around(mean - 30, seed=1).mean())
    assert [ran(*rows, margin=size)["exit_code"] for size in (20, 200)] == [1, 0]


def test_each_scene_of_a_mixed_study_gates_on_what_it_has():
    def exit_code(lifted, hopped, **options):
        lift = {"ends_at_success": True, "return": 1.0}
        hop = {"task": "hop", "ends_at_success": False}
        return ran(
            scored("old", [1] * 30, **lift) + returns("old", around(1000), **hop),
            scored("new", [lifted] * 30, **lift) + returns("new", around(hopped), **hop),
            **options,
        )["exit_code"]

    assert [exit_code(1, 1000), exit_code(0, 1000), exit_code(1, 900)] == [0, 1, 1]
    assert exit_code(1, 900, measures="success") == 2


def test_lower_is_the_mirror_of_higher():
    values = around(100), around(110, seed=1)
    lower = ran(
        *(scored(p, tilt=v) for p, v in zip(("old", "new"), values, strict=True)),
        measures="tilt",
        margin=12,
    )
    higher = ran(returns("old", -values[0]), returns("new", -values[1]), margin=12)
    one, other = pooled(lower, "tilt"), pooled(higher, "return")
    assert outcome(lower) == outcome(higher) == ("regression", 1)
    assert one["interval"] == [-end for end in other["interval"][::-1]]
    assert one["difference"] == -other["difference"] > 0


def test_measures_that_gate_share_the_error_rate_and_others_take_none_of_it():
    rows = scored("old", [1] * 9, tilt=1.0), scored("new", [0] * 9, tilt=2.0)
    alone = row_of(compared(played("old", [1] * 9), played("new", [0] * 9)))["p_adjusted"]
    assert row_of(ran(*rows))["p_adjusted"] == alone
    assert row_of(ran(*rows, measures=["success", "tilt"]))["p_adjusted"] == 2 * alone
    assert "also: lower success (0.0% against 100.0%)" in ran(*rows, measures="tilt")["summary"]


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("margin", [None, 250])
@pytest.mark.parametrize("who", ["old", "new"])
def test_the_gate_fails_closed_on_episodes_that_lack_its_measure(who, margin, paired):
    def result(lacking):
        rows = [
            {"policy": policy, "score": None if policy == who and seed < lacking else value}
            | ({"seed": seed} if paired else {})
            for policy in ("old", "new")
            for seed, value in enumerate(around(1000, 60))
        ]
        return api.compare(rows, baseline="old", measures="score", margin=margin)

    assert [result(count).exit_code for count in (0, 1, 25, 60)] == [0, 2, 2, 2]
    assert result(25).to_json()["measures"][0]["lacking"] == 25
    assert "score is missing from 25 episodes" in result(25).summary


def test_a_run_of_the_first_release_is_told_how_to_get_a_measure():
    document = compared(
        played("old", [1] * 9), played("new", [1] * 9), make=own_table, measures="roughness"
    )
    assert document["exit_code"] == 2
    assert "replays older episodes" in document["summary"]


def test_errors_and_exceptions_cannot_flatter_a_return():
    old = returns("old", around(-200))
    lost = returns("new", [np.nan] * 15 + [*around(-200)[15:]], status=["error"] * 15 + ["ok"] * 15)
    assert "errors counted as the worst value" in ran(old, lost)["summary"]
    assert outcome(ran(old, returns("new", [0.0] * 30, reason="the policy raised X"))) == (
        "regression",
        1,
    )


def test_early_stopping_waits_for_every_measure_unless_one_fails():
    def decided(success, tilt):
        wave = {"wave": 5, "waves": 10}
        rows = (
            scored("old", [0, 1] * 20, tilt=1.0, **wave),
            scored("new", success * 20, tilt=tilt, **wave),
        )
        return api.compare(study(*rows), baseline="old", measures=["success", "tilt"]).decided

    assert [decided([1, 1], 1.0), decided([1, 1], 0.5), decided([0, 1], 2.0)] == [False, True, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": "tlit"}, "Did you mean 'tilt'"),
        ({"measures": ["tilt", "return"], "margin": 1}, "--margin tilt=X"),
        ({"measures": "tilt", "margin": {"return": 1}}, "doesn't gate"),
        ({"measures": "tilt", "margin": -1}, "how much worse"),
        ({"measures": ["tilt", "tilt:higher"]}, "Keep one"),
    ],
)
def test_a_bad_gate_is_refused(options, message):
    with pytest.raises(api.JostleError, match=message):
        ran(returns("old", [1.0], tilt=1.0), returns("new", [1.0], tilt=1.0), **options)


def test_a_frame_that_forgot_a_measures_direction_is_refused():
    table = study(scored("old", tilt=1.0), scored("new", tilt=2.0)).replace_schema_metadata(None)
    with pytest.raises(api.JostleError, match="tilt:lower"):
        api.compare(table, baseline="old", measures="tilt")


def test_flags_take_a_studys_margin_only_for_its_own_measure(tmp_path):
    def gate(options, *flags):
        rows = (scored(policy, [1] * 9, tilt=1.0, **{"return": 5.0}) for policy in ("old", "new"))
        run = write_run(
            tmp_path / str(len([*tmp_path.iterdir()])),
            study(*rows, baseline="old", compare=options),
        )
        main(["compare", str(run), "--json", str(run / "out.json"), *flags])
        return json.loads((run / "out.json").read_text())["gate"]

    assert gate({"margin": 0.05}) == {"success": 0.05}
    assert gate({"margin": 0.05}, "--measure", "return") == {"return": None}
    assert gate({"margin": 0.05}, "--measure", "return", "--margin", "50") == {"return": 50}
    assert gate({"margin": {"tilt": 2}}) == {"success": None, "tilt": 2}
    both = {"margin": {"success": 0.05, "return": 50}}
    assert gate(both, "--margin", "return=9") == {"success": 0.05, "return": 9}


def test_drops_and_curves_of_a_measure():
    rows = returns("a", around(1000)) + [
        row
        for level in (1.0, 2.0)
        for row in returns("a", around(1000 - 300 * level), condition=f"push/{level}", level=level)
    ]
    document = ran(rows, baseline="a")
    assert [row["difference"] for row in document["measure_drops"]] == pytest.approx([-300, -600])
    assert "largest drop from clean in return is in the condition 'push/2.0'" in document["summary"]
    (curve,) = api.curves(study(rows)).to_json()["curves"]
    assert (curve["measure"], curve["breaking_point"]) == ("return", None)
    for point, mean in zip(curve["points"], (1000, 700, 400), strict=True):
        assert point["mean"] == pytest.approx(around(mean).mean())
        assert point["interval"][0] < mean < point["interval"][1]
    with pytest.raises(api.JostleError, match="No valid episode has progress"):
        api.curves(study(rows), measure="progress")


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_any_numeric_column_of_a_table_can_gate(tmp_path, capsys, separator, decimal):
    lines = [("policy", "seed", " Seconds", "notes")] + [
        (policy, str(seed), f"{base + seed / 8}".replace(".", decimal), "fine")
        for policy, base in (("old", 10), ("new", 14))
        for seed in range(12)
    ]
    (path := tmp_path / "trials.csv").write_text("\n".join(map(separator.join, lines)))

    def run(*flags):
        return main(["compare", str(path), "--baseline", "old", *flags]), "".join(
            capsys.readouterr()
        )

    code, output = run("--measure", "seconds:lower")
    assert code == 1
    assert "new is worse than old in seconds: 14.69 against 10.69" in output
    assert run("--measure", "Seconds")[0] == 0
    for flags, message in (
        ((), "--measure NAME. Choose from: seconds."),
        (("--measure", "notes"), "row 1 has the notes 'fine'"),
    ):
        code, output = run(*flags)
        assert (code, message in output) == (2, True)


def test_partial_credit_is_progress_in_every_file(tmp_path):
    for name, credits in (("old", ["1", "pass"] * 6), ("new", ["0.5", "0.25", "1.0"] * 4)):
        lines = (f"{seed},{credit}\n" for seed, credit in enumerate(credits))
        (tmp_path / f"{name}.csv").write_text("seed,success\n" + "".join(lines))
    table = api.read_results(tmp_path / "old.csv", tmp_path / "new.csv")
    document = api.compare(table, baseline="old").to_json()
    assert row_of(document)["rate"] == pytest.approx(1 / 3)
    row = pooled(document, "progress")
    assert (row["baseline_mean"], row["mean"]) == pytest.approx((1, 1.75 / 3))
    assert any("only 1 succeeds" in note for note in document["notes"])


def test_a_file_without_success_cannot_pass_beside_one_with_it(tmp_path):
    for name, header in (("old", "success"), ("new", "sucess")):
        (tmp_path / f"{name}.csv").write_text(
            f"seed,{header}\n" + "".join(f"{n},1\n" for n in range(9))
        )
    table = api.read_results(tmp_path / "old.csv", tmp_path / "new.csv")
    assert "success is missing from 9 episodes" in api.compare(table, baseline="old").summary


def test_lerobots_sum_reward_is_the_return(tmp_path):
    for name, mean in (("old", 100), ("new", 60)):
        metrics = {"successes": [True] * 30, "sum_rewards": around(mean).tolist()}
        document = {"per_task": [{"task_group": "libero_goal", "task_id": 0, "metrics": metrics}]}
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    table = api.read_results(tmp_path / "old.json", tmp_path / "new.json")
    assert api.compare(table, baseline="old").to_json()["measures"] == []
    document = api.compare(table, baseline="old", measures="return").to_json()
    assert outcome(document) == ("regression", 1)
    assert pooled(document, "return")["difference"] == pytest.approx(-40)


def test_a_threshold_is_the_outcome_that_it_stands_for():
    light = np.random.default_rng(0).random(80)
    table = pa.table({"light": light, "return": 2000 * light, "won": 2000 * light >= 1000})
    one, other = (
        api.sensitivity(table, outcome=text, factors=["light"], estimator="ratio")
        for text in ("return >= 1e3", "won")
    )
    assert one.to_json()["factors"] == other.to_json()["factors"]
    assert "ended in return >= 1e3." in one.summary
    for text, message in (("retrn>1", "Did you mean 'return'"), ("return>x", "end in a number")):
        with pytest.raises(api.JostleError, match=message):
            api.sensitivity(table, outcome=text, factors=["light"])


def test_two_columns_of_one_name_are_told_apart(tmp_path):
    (path := tmp_path / "a.csv").write_text("policy,score,Score\nold,1,2\nnew,3,4\n")
    with pytest.raises(api.JostleError, match=r"score \(column 2\), score \(column 3\)"):
        api.compare(api.read_results(path), baseline="old", measures="score")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["12", "14 s"], "row 2 has the score '14 s'"),
        (["1,234", "987"], "decimals or thousands"),
        (["1.234", "987,5"], "decimals or thousands"),
    ],
)
def test_a_cell_that_is_no_plain_number_is_named(cells, cause):
    with pytest.raises(api.JostleError, match=cause):
        api.compare({"policy": ["old", "new"], "score": cells}, baseline="old", measures="score")
