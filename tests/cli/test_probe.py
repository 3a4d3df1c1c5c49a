from jostle.cli.main import main
from support.studies import REACH, Study


def test_a_scene_is_listed_before_any_set_uses_it(tmp_path, monkeypatch, capsys):
    Study(tmp_path, scenes={"reach": REACH, "spare": REACH})
    monkeypatch.chdir(tmp_path)
    assert main(["probe"]) == 0
    listed = capsys.readouterr().out
    assert "Scene 'reach'" in listed
    assert "Scene 'spare'" in listed
    (tmp_path / "scenarios.yaml").unlink()
    assert main(["probe"]) == 0
    assert capsys.readouterr().out == listed
