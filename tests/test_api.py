import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from jostle import api
from jostle.analysis.sensitivity.synthetic import PROBLEMS
from jostle.cli.main import main
from support.docs import ROOT
from support.studies import Study, dropping, walker

MANUAL = (ROOT / "docs/comparing.md").read_text(encoding="utf-8")
ROWS = [row for _, row in PROBLEMS["mixed"].rows(120, seed=0)]
FLAT = pd.DataFrame([{"success": row["success"], **row["variations"]} for row in ROWS])


def test_the_manuals_example_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.startswith("candidate is worse than current: 50.0% against 100")


def test_every_public_name_is_in_the_manual():
    text = MANUAL + (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in api.__all__ if f"`{name}" not in text] == []


def test_a_frame_gives_what_its_arrow_table_gives():
    frame = pd.DataFrame(
        {
            "policy": pd.Categorical(["a"] * 30 + ["b"] * 30),
            "scenario": [*range(10)] * 6,
            "level": ([1.0] * 10 + [2.0] * 10 + [3.0] * 10) * 2,
            "success": [True] * 25 + [False] * 5 + [True] * 12 + [False] * 18,
        },
        index=range(100, 160),
    )
    table = pa.table(frame.to_dict("list"))
    assert api.curves(frame).to_json() == api.curves(table).to_json()
    compared = [api.compare(each, baseline="a").to_json() for each in (frame, table)]
    assert compared[0] == compared[1]


def test_sensitivity_gives_the_commands_numbers_for_every_kind_of_input(tmp_path):
    file, figure = tmp_path / "episode_results.jsonl", tmp_path / "figure.svg"
    file.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    flags = ["--estimator=ratio", "--observation=0", "--given=material=oak", f"--output={figure}"]
    assert main(["sensitivity", f"--episode_results={file}", *flags]) == 0
    expected = json.loads(figure.with_suffix(".json").read_text())

    options = {"outcome": {"success": 0}, "given": {"material": "oak"}, "estimator": "ratio"}
    as_text = [row | {"variations": json.dumps(row["variations"]), "status": "ok"} for row in ROWS]
    missed = as_text[0] | {"status": "never_fired"}
    for episodes in (tmp_path, pd.DataFrame(ROWS), pa.Table.from_pylist([missed, *as_text])):
        assert api.sensitivity(episodes, **options).to_json() == expected
    result = api.sensitivity(FLAT, factors=FLAT.columns[1:], **options)
    assert result.to_json() == expected
    result.save_figure(tmp_path / "again.svg")
    assert (tmp_path / "again.svg").read_bytes() == figure.read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": None}, "Name the columns that are factors"),
        ({"factors": "lihgt"}, "Did you mean 'light'?"),
        ({"prior": "sampeld"}, "Did you mean 'sampled'?"),
        ({"outcome": {"success": 2}}, "1 or 0"),
        ({"filters": {"wall": "glass"}}, "No row has wall=glass"),
        ({"seed": -1}, "whole number"),
    ],
)
def test_sensitivity_refuses_bad_options(options, message):
    with pytest.raises(api.JostleError, match=re.escape(message)):
        api.sensitivity(FLAT, **{"factors": ["light"]} | options)


@pytest.mark.slow
def test_a_run_returns_its_episodes_and_raises_for_errors_and_refusals(tmp_path, monkeypatch):
    study = Study(tmp_path / "study", [dropping({"sweep": [0.2, 0.97]})], seeds=20)
    state = Path.cwd(), signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)

    monkeypatch.setenv("TOY_FAULT", "a")
    with pytest.raises(api.JostleError, match=r"(?s)^30 episodes ended in an error.*on fire"):
        api.run(study.folder, cores=1)
    assert api.run(study.folder, 1, allow_errors=True)["status"].to_pylist().count("error") == 30

    monkeypatch.delenv("TOY_FAULT")
    episodes = api.run(str(study.folder), cores=1)
    assert episodes.to_pylist() == study.rows()
    options = {"estimator": "ratio", "filters": {"probability": [0.2, 0.97]}}
    from_folder = api.sensitivity(study.results.latest, **options).to_json()
    assert api.sensitivity(episodes.to_pandas(), **options).to_json() == from_folder
    with pytest.raises(api.JostleError, match="no column 'factors'"):
        api.sensitivity(api.read_results(study.results.latest))

    with pytest.raises(api.JostleError, match="wrote no results"):
        api.run(study.folder, arguments=["--dry-run"])
    study.config["seedz"] = 1
    study.save()
    with pytest.raises(api.JostleError, match=r"^config.yaml:\d+: unknown key 'seedz'"):
        api.run(study.folder, allow_errors=True)
    assert state == (Path.cwd(), signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM))


@pytest.mark.slow
def test_interrupting_the_caller_stops_the_run(tmp_path):
    study = Study(tmp_path / "study", policies={"a": walker("a", pause_s=0.5)}, seeds=2000)
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from jostle import api; api.run(cores=1)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program], cwd=study.folder, env=study.environment()
    ) as caller:
        while not study.calls.exists() and caller.poll() is None:
            time.sleep(0.1)
        caller.send_signal(signal.SIGINT)
        assert caller.wait(120) == -signal.SIGINT
    begun = study.simulated()
    time.sleep(1.5)
    assert study.simulated() == begun
