import pytest

from support.studies import Study, dropping


@pytest.mark.slow
def test_successes_on_the_first_step_stay_in_the_rate_and_are_counted_aloud(tmp_path):
    (tmp_path / "near.py").write_text(
        "import gymnasium, toy_envs\n"
        "class Near(toy_envs.Reach):\n"
        "    def reset(self, seed=None, options=None):\n"
        "        super().reset(seed=seed)\n"
        "        self.position *= seed > 2**30\n"
        "        return self.position.copy(), {}\n"
        "gymnasium.register('Near-v0', Near)\n"
    )
    scene = {"backend": "gymnasium", "tasks": ["near:Near-v0"], "max_steps": 20}
    sets = [dropping(0.1), dropping(0.2, id="again")]  # They share their clean episodes.
    study = Study(tmp_path, sets, scenes={"reach": scene}, seeds=6)
    printed, rows = study.jostle("run", "--cores", 1), study.rows()
    solved = {row["episode"] for row in rows if row["reset_seed"] <= 2**30}
    assert 0 < len(solved) < 18
    assert all(row["status"] == "ok" and row["success"] for row in rows if row["episode"] in solved)
    sentence = f"{len(solved)} episodes succeeded on the first step ({len(solved)} with a)"
    assert sentence in printed
    assert sentence in (study.results.latest / "report.html").read_text()
