import json
import subprocess
import sys
from pathlib import Path

import pyarrow.csv
import pytest

from jostle.cli.main import main
from support.results import own_table, played, sweep, table, write_run

EQUAL = played("old", [1] * 20), played("new", [1] * 20)


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_studys_options_are_defaults_that_flags_override():
    options = {"margin": 0.05, "unit": "scenario", "sequential": True}
    write_run(Path("results/latest"), own_table(*EQUAL, baseline="old", compare=options))
    assert main(["compare"]) == 1
    assert main(["compare", "--margin", "0.15"]) == 1
    assert main(["compare", "results/latest", "--margin", "0.15", "--no-sequential"]) == 0


def test_it_never_answers_from_the_run_before(capsys):
    write_run(Path("results/previous"), own_table(*EQUAL, baseline="old"))
    assert main(["compare"]) == main(["curves"]) == 2
    assert "refused or killed" in (message := capsys.readouterr().err)
    assert "results/previous" in message


def test_json_is_written_even_without_an_answer(capsys):
    pyarrow.csv.write_csv(table(*EQUAL), "a.csv")
    assert main(["compare", "a.csv", "--baseline", "odl", "--json", "out/a.json"]) == 2
    assert "Did you mean 'old'?" in capsys.readouterr().err
    assert json.loads(Path("out/a.json").read_text())["exit_code"] == 2


@pytest.mark.parametrize("flags", [["--json", "a.csv"], ["--column", "seed"], ["--margin", "5"]])
def test_bad_flags_are_refused_and_nothing_is_lost(flags, capsys):
    pyarrow.csv.write_csv(table(*EQUAL), "a.csv")
    before = Path("a.csv").read_bytes()
    assert main(["compare", "a.csv", "--baseline", "old", *flags]) == 2
    assert capsys.readouterr().err.startswith("error: ")
    assert Path("a.csv").read_bytes() == before


def test_130_tasks_fit_on_a_screen_and_the_collapsed_one_is_shown(capsys):
    groups = [
        played(policy, [policy == "old" or task != 77] * 12, task=f"[bold]task {task}")
        for policy in ("old", "new")
        for task in range(130)
    ]
    pyarrow.csv.write_csv(table(*groups), "a.csv")
    assert main(["compare", "a.csv", "--baseline", "old"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 20
    assert any("[bold]task 77" in line and line.endswith("regression") for line in lines)
    assert lines[-1].startswith("new is worse than old: 99.2% against 100.0% over 1,560 pairs")
    assert "most of all on the task '[bold]task 77'" in lines[-1]


def test_curves_prints_writes_and_draws(capsys):
    pyarrow.csv.write_csv(
        table(sweep("p", {0.1: 0, 0.3: 20}), sweep("q", {0.1: 20, 0.3: 20})), "a.csv"
    )
    assert main(["curves", "a.csv", "--json", "a.json", "--output", "a.png"]) == 0
    printed = capsys.readouterr().out
    assert "factor 0.3 to 0.1  100% to 0%    0.2 (0.1 to 0.3)" in printed
    assert "grip, q: Success doesn't fall to half" in printed
    assert len(json.loads(Path("a.json").read_text())["curves"]) == 2
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_results_without_a_sweep_have_no_curves(capsys):
    pyarrow.csv.write_csv(table(*EQUAL), "a.csv")
    assert main(["curves", "a.csv"]) == 2
    assert "--column level=NAME" in capsys.readouterr().err


def test_compare_imports_nothing_heavy_and_survives_an_ascii_terminal(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    write_run(Path("results/latest"), own_table(*EQUAL, played("né", [1] * 20), baseline="old"))
    program = "import sys, jostle.cli.main as cli; print(cli.main(['compare']), *sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    exit_code, *modules = printed.splitlines()[-1].split()
    heavy = {"matplotlib", "mujoco", "robosuite", "sapien", "scipy", "snakemake", "torch"}
    assert (exit_code, heavy & set(modules)) == ("0", set())
