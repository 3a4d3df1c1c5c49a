"""An episode depends neither on the one before, nor on what a policy's folder holds."""

from contextlib import closing

import pytest

from jostle.errors import JostleError
from jostle.run.player import Player
from jostle.stages.planning import check_here
from jostle.study.study import read_study
from support.studies import Study

KEEPS_ITS_OPTIONS = """
import gymnasium
import toy_envs

class Keeping(toy_envs.Reach):
    x = {x}

    def __init__(self, layout=0):
        super().__init__()

    def reset(self, seed=None, options=None):
        self.x = (options or dict()).get("x", self.x)
        return super().reset(seed, dict(x=self.x))

gymnasium.register("Keeping-v0", "keeping:Keeping")
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "keeping.py").write_text(KEEPS_ITS_OPTIONS.format(x=0))
    scene = {"backend": "gymnasium", "tasks": ["keeping:Keeping-v0"], "max_steps": 20}
    far = {"id": "far", "scene": "reach", "params": {"x": {"value": 9}}}
    return Study(
        tmp_path, [far, {"id": "near", "scene": "reach"}], scenes={"reach": scene}, seeds=1
    )


def successes(study):
    plan = study.draft().plan
    with closing(Player(plan, study.folder, study.results)) as player:
        return [player.play(e)["success"] for e in plan.fixed_episodes()]


def test_an_option_that_the_environment_keeps_doesnt_reach_the_next_episode(study):
    assert successes(study) == [False, True]


def test_another_commits_environment_isnt_the_one_that_is_built_anew(study):
    (old := study.folder / "old").mkdir()
    (old / "keeping.py").write_text(KEEPS_ITS_OPTIONS.format(x=9))
    (old / "toy_policy.py").write_text((study.folder / "toy_policy.py").read_text())
    study.config["policies"]["a"]["path"] = "old"
    study.config["scenes"]["reach"]["seed_option"] = "layout"
    assert successes(study) == [False, True]


def test_a_goal_that_each_instance_draws_for_itself_is_refused(study):
    drawing = KEEPS_ITS_OPTIONS.replace("super().__init__()", "super().__init__(); self.x = draw()")
    source = "from random import SystemRandom\ndraw = SystemRandom().random" + drawing.format(x=0)
    (study.folder / "keeping.py").write_text(source)
    del study.sets[0]
    draft = study.draft()
    with pytest.raises(JostleError, match="two different starts"):
        check_here(read_study(study.folder / "config.yaml"), draft, study.results, False)
