"""A folder of checkpoints, through the workflow."""

import pytest

from jostle.files import read_json
from support.studies import Study, dropping

SAVED = """
from pathlib import Path
from toy_policy import Walk

class Saved(Walk):
    def __init__(self, path):
        super().__init__(float(Path(path).read_text()), label=Path(path).stem)
"""


@pytest.mark.slow
def test_ten_checkpoints_are_ten_policies_and_an_eleventh_simulates_only_itself(tmp_path):
    path = "step{checkpoint}.txt"
    run = {"python": "saved:Saved", "args": {"path": path}, "files": [path]}
    study = Study(tmp_path / "study", [dropping({"sweep": [0.4, 0.8]})], policies={"run": run})
    (study.folder / "saved.py").write_text(SAVED)
    for step in range(1, 11):
        (study.folder / f"step{step}.txt").write_text(str(step / 3))
    assert "Of 10 checkpoints of run" in study.jostle("run")
    assert set(study.simulated()) == {f"step{step}" for step in range(1, 11)}

    (study.folder / "step11.txt").write_text("4")
    study.jostle("run")
    assert set(study.simulated()) == {"step11"}
    (found,) = read_json(study.results.latest / "training.json")["runs"]
    assert [each["step"] for each in found["checkpoints"]] == [*range(1, 12)]
    for each in found["checkpoints"]:
        own = [row for row in study.rows() if row["policy"] == each["policy"]]
        clean = [row["success"] for row in own if row["condition"] == "clean"]
        assert each["clean"]["mean"] == pytest.approx(sum(clean) / len(clean))
    assert {each["clean"]["mean"] for each in found["checkpoints"]} >= {0, 1}
