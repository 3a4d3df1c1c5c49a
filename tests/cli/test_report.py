"""`jostle report`, and the summary that `jostle compare --markdown` writes."""

import re

import pytest
from markupsafe import Markup

from jostle.cli.main import main
from support.reports import HOSTILE, hostile_run


@pytest.fixture
def table(tmp_path):
    rows = [
        f"{policy},{task},{seed},{int(policy == 'old' or task != 'pour')}"
        for policy in ("old", "new")
        for task in ("pick", "pour", "push")
        for seed in range(20)
    ]
    (path := tmp_path / "theirs.csv").write_text("\n".join(["policy,task,seed,success", *rows]))
    return path


def test_another_tools_table_gives_a_page_and_no_exit_code_of_a_verdict(table, tmp_path):
    page = tmp_path / "page.html"
    assert main(["report", str(table), "--baseline", "old", "--output", str(page)]) == 0
    text = Markup(page.read_text(encoding="utf-8")).striptags()
    assert "new is worse than old" in text
    assert "On the task pour, new succeeds in 0 of 20" in text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["page.html", "theirs.csv"]


def test_bad_input_writes_nothing_and_loses_nothing(table, tmp_path, capsys):
    page, before = tmp_path / "page.html", table.read_bytes()
    assert main(["report", str(table), "--baseline", "odl", "--output", str(page)]) == 2
    assert "old" in capsys.readouterr().err
    assert main(["report", str(table), "--baseline", "old", "--output", str(table)]) == 2
    assert (page.exists(), table.read_bytes()) == (False, before)


def test_the_summary_is_a_screenful_with_the_worst_finding_first(table, tmp_path):
    file = tmp_path / "summary.md"
    assert main(["compare", str(table), "--baseline", "old", "--markdown", str(file)]) == 1
    lines = file.read_text(encoding="utf-8").splitlines()
    assert lines[0].startswith("### ❌ `new` is worse than `old`")
    assert "| `pour` | 100.0% | 0.0% |" in next(
        line for line in lines if line.startswith("| `new`")
    )
    assert len(lines) < 40


def test_names_stay_text_in_the_summary(tmp_path):
    file = tmp_path / "summary.md"
    assert main(["compare", str(hostile_run(tmp_path / "study")), "--markdown", str(file)]) == 1
    text = file.read_text(encoding="utf-8")
    assert f"`{HOSTILE['policy']}`" in text
    assert not re.search("[<>$]", re.sub("`[^`]*`", "", text))
