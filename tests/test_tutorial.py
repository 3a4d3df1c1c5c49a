"""The README's study and the tutorial, on real robosuite."""

import json

import pytest
from ruamel.yaml import YAML

from jostle.stages.planning import check_here, draft_plan
from jostle.store.layout import Results
from jostle.study.study import read_study
from support.docs import blocks, write_files
from support.studies import Study


def test_the_readmes_study_is_accepted_by_the_real_scene(tmp_path):
    write_files("README.md", tmp_path)
    study, results = read_study(tmp_path / "config.yaml"), Results(tmp_path / "results")
    draft = draft_plan(study, results, use_conda=False)
    assert check_here(study, draft, results, use_conda=False) == []
    assert len(list(draft.plan.fixed_episodes())) == 40


@pytest.mark.slow
def test_the_tutorial_goes_as_it_says(tmp_path):
    config, scenarios, search = blocks("docs/tutorial.md", "yaml")
    load = YAML(typ="safe").load
    study = Study(tmp_path / "grip", load(scenarios)["scenario_sets"], **load(config))
    assert "96 episodes to simulate" in study.jostle("plan")
    study.jostle("run")
    assert "candidate is worse than current" in study.jostle("compare", code=1)
    assert all(row["success"] for row in study.rows() if row["condition"] == "clean")

    study.sets = load(scenarios + search)["scenario_sets"]
    assert "60 episodes to simulate, and 96 to reuse" in study.jostle("plan")
    study.jostle("run")
    curves = json.loads((study.results.latest / "curves.json").read_text())["curves"]
    found = {c["policy"]: c["breaking_point"]["level"] for c in curves if c["searched"]}
    # The fingers' own dry friction is 1 N, a twentieth of their limit. The slower policy has
    # less time for a second try.
    assert 0.05 < found["candidate"] < found["current"] < 0.2
    assert "0 episodes to simulate" in study.jostle("plan")
