"""No id moves, and no result changes under its id. docs/releases.md says what to do if one does."""

import pytest

from releases.golden import (
    STUDIES,
    Golden,
    NoVerdictError,
    changes_of_behaviour,
    copy_study,
    simulate,
)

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
