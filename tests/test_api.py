import re
from pathlib import Path

from jostle import api

MANUAL = (Path(__file__).parents[1] / "docs" / "comparing.md").read_text(encoding="utf-8")


def test_the_manuals_example_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.startswith("candidate is worse than current: 50.0% against 100")


def test_every_public_name_is_in_the_manual():
    assert [name for name in api.__all__ if f"`{name}" not in MANUAL] == []
