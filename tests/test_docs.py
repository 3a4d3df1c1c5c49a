import json
import re
import runpy

import jsonschema
import pytest
from ruamel.yaml import YAML

from jostle.cli.main import COMMANDS, main
from jostle.loading import importing_from
from jostle.scenes import SceneSettings
from jostle.scenes.backends import open_scene
from jostle.study.config import Config, PolicyConfig, SceneConfig
from jostle.study.scenarios import Declaration, ScenarioSet
from support.docs import ROOT, blocks, write_files
from support.episodes import Recorder, play
from support.studies import Study

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_generated_references_are_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    for path, text in runpy.run_path(ROOT / "scripts/write_references.py")["references"]().items():
        assert path.read_text(encoding="utf-8") == text, "Run `make references`."


@pytest.mark.parametrize("name", ["config", "scenarios"])
def test_the_schemas_accept_every_example_and_refuse_a_typo(name):
    schema = json.loads((ROOT / "schemas" / f"{name}.json").read_text())
    for path in ROOT.glob(f"examples/*/{name}.yaml"):
        jsonschema.validate(YAML(typ="safe").load(path), schema)
    text = (ROOT / f"{name}.yaml").read_text()
    mistyped = text.replace("max_steps", "max_step").replace("factor:", "factr:")
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(YAML(typ="safe").load(mistyped), schema)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_manual_explains_every_key():
    text = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("study", "perturbations"))
    for model in (Config, SceneConfig, PolicyConfig, ScenarioSet, Declaration):
        assert [key for key in model.model_fields if not re.search(rf"`{key}`|{key}:", text)] == []


def test_what_a_newcomer_reads_stays_short():
    pages = [ROOT / "README.md", ROOT / "docs/tutorial.md", *ROOT.glob("docs/guides/*.md")]
    assert sum(len(page.read_text().split()) for page in pages) <= 6000


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_explains_itself(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    after_usage = capsys.readouterr().out.partition("\n\n")[2]
    description = re.split("^(?:positional arguments|options):", after_usage, flags=re.M)[0]
    assert len(description.split()) > 5


def test_the_example_transform_runs_in_a_study(tmp_path):
    page = "docs/writing-an-effect.md"
    declared = YAML(typ="safe").load(blocks(page, "yaml")[0])
    study = Study(tmp_path / "study", [{"id": "dead", "scene": "reach", **declared}])
    write_files(page, study.folder)
    study.jostle("run")
    outcomes = {(row["level"], row["status"], row["success"]) for row in study.rows()}
    assert {(0, "ok", True), (20, "ok", False)} <= outcomes


def test_the_example_world_effect_adds_its_payload(tmp_path):
    write_files("docs/writing-an-effect.md", tmp_path)
    settings = SceneSettings(max_steps=2, success="reward_survive")
    scene = open_scene("gymnasium", "InvertedPendulum-v5", settings)
    payload = {"type": "my_world_effects:AddPayload", "target": "cart", "args": {"kg": 2}}
    with importing_from(tmp_path):
        (receipt,) = play(scene, Recorder([0]), [payload]).receipts
    assert json.loads(receipt.after)["cart"] - json.loads(receipt.before)["cart"] == pytest.approx(
        2
    )
