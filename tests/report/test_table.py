import csv

import pytest

from jostle.report.table import Table, column, rate_column

COLUMNS = [column("Policy", "policy"), rate_column("Success", "rate")]


def saved(folder, *rows):
    Table("t", COLUMNS, [{"policy": policy, "rate": rate} for policy, rate in rows]).save(folder)
    with (folder / "t.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file)), (folder / "t.tex").read_text(encoding="utf-8").splitlines()


def test_csv_holds_the_unrounded_numbers_and_latex_the_worded_ones(tmp_path):
    cells, lines = saved(tmp_path, ('é, "b"\nc', 1 / 3), ("d", -0.25), ("e", None))
    assert cells == [["policy", "rate"], ['é, "b"\nc', repr(1 / 3)], ["d", "-0.25"], ["e", ""]]
    assert lines[1] == r"\begin{tabular}{lr}"
    assert lines[5] == r'é, "b" c & 33.3\% \\'
    assert lines[7] == r"e & -- \\"


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1"])
def test_a_name_is_no_formula(tmp_path, name):
    assert saved(tmp_path, (name, 0.5))[0][1] == [f"'{name}", "0.5"]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("$x$", r"\$x\$"),
        ("a_b & 5% #1", r"a\_b \& 5\% \#1"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("[1]", "{[}1{]}"),
        ("<script>", r"\textless{}script\textgreater{}"),
    ],
)
def test_a_name_is_no_latex(tmp_path, name, written):
    assert saved(tmp_path, (name, 0.5))[1][5] == rf"{written} & 50.0\% \\"
