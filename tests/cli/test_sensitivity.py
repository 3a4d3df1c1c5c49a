import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from jostle.cli.main import main
from support.sweeps import entry, flagged, gate, make_rows, masses, write_rows

COMMAND = ["sensitivity", "--episode_results", "results.jsonl", "--estimator", "ratio"]


@pytest.fixture(autouse=True)
def results(tmp_path, monkeypatch):
    """Policy a needs light, and drops the object when it is heavy; policy b always fails."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    draws = {
        "light": rng.random(300),
        "mass": rng.random(300),
        "table": rng.choice(["x", "y"], 300),
    }
    rows = [
        row | {"policy": "a", "dropped": row["variations"]["mass"] > 0.5, "reward": 0.3}
        for row in make_rows(draws, gate(draws["light"]))
    ]
    write_rows(Path("results.jsonl"), rows + [row | {"policy": "b", "success": 0} for row in rows])


def test_only_the_figure_and_its_json_are_written_and_torch_is_not_loaded():
    script = f"""
import sys
from jostle.cli.main import main
assert main({[*COMMAND, "--filter-policy", "a"]}) == 0
assert "torch" not in sys.modules
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "depends on light" in done.stdout
    assert sorted(str(path) for path in Path().rglob("*.*")) == [
        "eval/sensitivity_report.json",
        "eval/sensitivity_report.png",
        "results.jsonl",
    ]


def test_outcomes_factors_filters_and_given_work_together():
    flags = "--outcome success dropped --observation 0 1 --factors light mass --filter policy=a"
    assert main([*COMMAND, *flags.split(), "--given", "light=0.2:", "--output", "out.svg"]) == 0
    document = json.loads(Path("out.json").read_text())
    assert (document["episodes"], len(document["factors"])) == (300, 2)
    assert flagged(document) == {"light", "mass"}
    assert entry(document, "light")["grid"][0] == pytest.approx(0.2)
    assert masses(entry(document, "mass"))[50:].sum() > 0.9
    assert "<svg" in Path("out.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--filter-policy b", "nothing to learn: none of the 300"),
        ("--filter-policy b --observation 0", "nothing to learn: all of the 300"),
        ("--outcome reward", "line 1: the outcome 'reward' is 0.3"),
        ("--observation 1 0", "2 values for 1 outcome"),
        ("--outcome success success", "names a field twice"),
        ("--given table=x table=y", "names a factor twice"),
        ("--output out.doc", "its suffix sets the format"),
        ("--episode_results absent.jsonl", "Can't read absent.jsonl"),
        ("--episode_results in.json --output in.png", "would overwrite in.json"),
    ],
)
def test_a_refusal_exits_2_and_writes_nothing(capsys, flags, cause):
    assert main([*COMMAND, *flags.split()]) == 2
    assert cause in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("results.jsonl")]


@pytest.mark.parametrize("flags", ["--observation 0.5", "--given light", "--seed -1"])
def test_a_malformed_flag_is_refused(flags):
    with pytest.raises(SystemExit, match="2"):
        main([*COMMAND, *flags.split()])


def test_synthetic_draws_the_truth_over_the_estimate():
    assert (
        main(["synthetic", "--kind", "continuous", "--estimator", "ratio", "--output", "s.svg"])
        == 0
    )
    light = entry(json.loads(Path("s.json").read_text()), "light")
    assert masses(light, "truth").sum() == pytest.approx(1)
    assert light["error"] < 0.03
    assert "planted truth" in Path("s.svg").read_text()
