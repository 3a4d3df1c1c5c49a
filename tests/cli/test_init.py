"""`jostle init --env ... --policy ...`, which must write a study that runs as it is."""

import pytest
from ruamel.yaml import YAML

from jostle.cli.main import main
from jostle.study.study import read_study
from support.studies import Study

BALANCE = """
class Balance:
    def act(self, observation):
        return [int(observation["states"] @ [0, 0.1, 1, 0.3] > 0)]
"""
OWN_ENV = """
from pathlib import Path
import gymnasium
import pole_helper

limit = int(Path(__file__).with_name("limit").read_text())
gymnasium.register("Pole-v0", pole_helper.ENTRY, max_episode_steps=limit)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "balance.py").write_text(BALANCE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.slow
def test_ones_own_environment_and_class_get_a_threshold_sweeps_and_a_hunt(project):
    (project / "my_pole.py").write_text(OWN_ENV)
    (project / "pole_helper.py").write_text('ENTRY = "gymnasium.envs.classic_control:CartPoleEnv"')
    (project / "limit").write_text("100")
    assert main(["init", "study", "--env", "my_pole:Pole-v0", "--policy", "balance:Balance"]) == 0
    (scene,) = YAML(typ="safe").load(project / "study/config.yaml")["scenes"].values()
    assert 50 < scene["success"]["at_least"] < 60  # Halfway from doing nothing, 9 or so, to 100.

    study = Study(project / "scratch")
    study.folder, study.save = project / "study", lambda: None
    printed = study.jostle("run")
    assert "late-actions" in printed
    assert "starts with a delay of" in printed


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--env", "CartPole-v1"], "needs both --env and --policy"),
        (["--env", "CartPole-v1", "--policy", "best.zip"], "best.zip' is missing"),
        (["--env", "CartPole-v1", "--policy", "balance.py"], "is no checkpoint that Jostle knows"),
        (["--env", "CartPol-v1", "--policy", "balance:Balance"], "CartPole"),
    ],
)
def test_a_refusal_leaves_nothing_behind(project, capsys, arguments, expected):
    assert main(["init", "new/study", *arguments]) == 2
    assert expected in capsys.readouterr().err
    assert not (project / "new").exists()


def test_a_folder_of_checkpoints_is_a_run_and_lerobot_on_libero_gets_its_preset(project):
    for step in ("000200", "001000"):
        (folder := project / "checkpoints" / step / "pretrained_model").mkdir(parents=True)
        (folder / "config.json").touch()
        (folder / "model.safetensors").touch()
    arguments = ["--env", "libero:libero_spatial", "--policy", "checkpoints", "--unchecked"]
    assert main(["init", "study", *arguments]) == 0
    policies = read_study(project / "study/config.yaml").config.policies
    assert {name.rpartition("/")[2]: keys.preset for name, keys in policies.items()} == {
        "000200": "libero",
        "001000": "libero",
    }
