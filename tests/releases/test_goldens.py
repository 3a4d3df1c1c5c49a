"""No id moves, and no result changes under its id. docs/releases.md says what to do if one does."""

import importlib
import inspect
import pkgutil
import re

import pytest
from ruamel.yaml import YAML

import jostle.policies
from jostle.policies.checkpoints import KINDS
from releases.golden import (
    STUDIES,
    Golden,
    NoVerdictError,
    changes_of_behaviour,
    copy_study,
    simulate,
)
from releases.harness import HERE, ROOT

QUICK = "gymnasium"
RECORD = "If a `revision` was raised or a study edited, run scripts/record_goldens.py."


@pytest.mark.parametrize("study", STUDIES)
def test_ids(study, tmp_path):
    """Nothing is simulated: a store that holds the golden ids must leave nothing to do."""
    golden = Golden.read(study)
    jostle = copy_study(study, tmp_path / "study", golden.simulators)
    jostle.write_journal(
        {
            "episode": id,
            "attempt": 0,
            "status": each.status,
            "success": each.success,
            "steps": each.steps,
        }
        for id, each in golden.episodes.items()
    )
    assert jostle.plan() == (0, len(golden.episodes)), RECORD


@pytest.mark.parametrize(
    "study", [pytest.param(s, marks=() if s == QUICK else pytest.mark.slow) for s in STUDIES]
)
def test_digests(study, tmp_path):
    golden, sample = Golden.read(study), study == "demo"
    found = simulate(study, tmp_path / "study", golden.simulators, sample=sample)
    try:
        changes = changes_of_behaviour(study, golden, found, tmp_path, sample)
    except NoVerdictError as reason:
        pytest.skip(str(reason))
    assert not changes, "Behaviour changed without a new `revision`:\n" + "\n".join(changes)
    # Which levels a search takes follows from outcomes, which another machine may change.
    new = [each.case for id, each in found.episodes.items() if id not in golden.episodes]
    assert not [case for case in new if not case.startswith("search/")], RECORD


def configs(section):
    files = [HERE / "studies" / study / "config.yaml" for study in STUDIES]
    return [keys for file in files for keys in YAML(typ="safe").load(file)[section].values()]


def test_every_effect_has_a_golden_in_which_it_took_effect():
    effects = set(re.findall(r"^### (\w+)", (ROOT / "docs/effects.md").read_text(), re.M))
    pinned = set()
    for study in STUDIES:
        valid = [each.case for each in Golden.read(study).episodes.values() if each.status == "ok"]
        sets = {re.split("[/ ]", case)[0] for case in valid}
        folder = HERE / "studies" / study
        config = YAML(typ="safe").load(folder / "config.yaml")
        for name in config.get("scenarios", ["scenarios.yaml"]):
            file = folder / name if (folder / name).exists() else HERE / "studies/shared" / name
            for keys in YAML(typ="safe").load(file)["scenario_sets"]:
                if keys["id"] in sets:
                    pinned |= {each["type"] for each in keys.get("perturbations", [])}
    assert effects == pinned


def test_every_backend_has_a_golden():
    backends = {path.parent.name for path in ROOT.glob("workflow/jostle/scenes/*/scene.py")}
    assert backends == {keys["backend"] for keys in configs("scenes")}


def test_every_policy_has_a_golden():
    """A policy is a class with `act` and no subclass. An adapter's module is named for its key."""
    policies = configs("policies")
    references = {keys.get("python", "") for keys in policies}
    named = {pkgutil.resolve_name(name) for name in references if name.startswith("jostle.")}
    keys = {key for each in policies for key in each}
    listed = pkgutil.walk_packages(jostle.policies.__path__, "jostle.policies.")
    modules = [importlib.import_module(module.name) for module in listed]
    bundled = {
        found
        for module in modules
        for _, found in inspect.getmembers(module, inspect.isclass)
        if found.__module__ == module.__name__ and hasattr(found, "act")
        if not any(sub.__module__.startswith("jostle.") for sub in found.__subclasses__())
    }
    adapters = {each for each in bundled if each.__module__.rpartition(".")[2] in keys}
    # A checkpoint's adapter is pinned by its library's own loop, in tests/policies/checkpoints.
    assert bundled - adapters - {*KINDS.values()} == named
