from dataclasses import asdict

from jostle.episode.worker import Worker
from jostle.loading import importing_from
from jostle.scenes import SceneSettings
from support.studies import TOY

TAILWIND = """
from jostle.effects import WorldEffect

class Tailwind(WorldEffect):
    def measure(self):
        return "step" in vars(self.scene.env.unwrapped)

    def apply(self):
        env = self.scene.env.unwrapped
        step = env.step
        env.step = lambda action: step(action * 0.5)
"""


def test_an_effect_that_goes_around_the_parts_does_not_reach_the_next_episode(tmp_path):
    (tmp_path / "tailwind.py").write_text(TAILWIND)
    worker, settings = Worker(), asdict(SceneSettings(max_steps=20))
    with importing_from(TOY), importing_from(tmp_path):
        worker.open_scene("gymnasium", "toy_envs:Reach-v0", settings, {}, [])
        worker.open_policy({"python": "toy_policy:Walk"})
        played = [worker.play([1, 1, {}], p) for p in ([], [{"type": "tailwind:Tailwind"}], [])]
    assert [row["status"] for row in played] == ["ok"] * 3
    first, perturbed, last = (row["trajectory_digest"] for row in played)
    assert first == last != perturbed
