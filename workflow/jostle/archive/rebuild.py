"""An unpacked archive is run from its plan.json, for as long as nothing in it has been edited.

So it needs neither the simulator nor the weights, and other versions of them simulate nothing.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from jostle.archive.manifest import Manifest, differences, read_manifest
from jostle.archive.origin import Origin, installed
from jostle.archive.reported import reported_in, reported_records
from jostle.errors import JostleError
from jostle.plan.launch import with_task
from jostle.plan.loaded import Surroundings
from jostle.plan.make import Draft, analysis_versions
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Plan
from jostle.plan.sources import Sources
from jostle.plan.tally import Tally
from jostle.store.layout import Results
from jostle.store.runs import ORIGIN
from jostle.store.store import Stored
from jostle.study.study import CONFIG

NEEDED = ("plan.json", "episodes.parquet", ORIGIN)
"""The files of the archived run that say what it was."""


def archived_plan(
    results: Results, config: Path, overrides: Mapping[str, Any]
) -> tuple[Draft, Origin] | None:
    """An unedited archive's plan and origin. None for an ordinary study, or an edited archive."""
    if not results.manifest.exists():
        return None
    manifest = _checked_manifest(results)
    origin, plan = Origin.read(results.archived), Plan.read(results.archived / "plan.json")
    if config != origin.config and (config != CONFIG or config.exists()):
        return None
    if overrides and overrides != origin.overrides:
        return None
    if edit := next(_edits(origin, plan, manifest, results), None):
        print(
            f"warning: {edit}, so this is planned as a study of its own. The archived report stays "
            f"in {results.archived}/.",
            file=sys.stderr,
        )
        return None
    print(
        f"This is an unedited archive, so its own plan holds. To plan with what is installed "
        f"here, delete {results.manifest}.",
        file=sys.stderr,
    )
    draft = Draft(replace(plan, versions=analysis_versions()), [], [], [], [], [])
    return draft, replace(origin, installed=installed())


def archived_outcomes(index: Mapping[str, Stored], now: Surroundings) -> Outcomes:
    """The store as an archive's report saw it, whatever files are here."""
    records = reported_records(now.results.archived)
    return Outcomes(index, now, pinned={(policy, hash) for *_, policy, hash in records})


def archived_tally(plan: Plan, outcomes: Outcomes) -> Tally | None:
    """The tally of an archive: the episodes of its report, errors included. None if it lost any."""
    episodes = reported_in(plan, outcomes.now.results.archived)
    if not all(map(outcomes.get, episodes)):
        return None
    chosen = [episode for episode in episodes if episode.cell.is_chosen]
    return Tally(list({outcomes.key(episode): episode for episode in episodes}.values()), [chosen])


def _checked_manifest(results: Results) -> Manifest:
    advice = f"Unpack the archive again, or delete {results.manifest} to plan the study anew."
    if (manifest := read_manifest(results)) is None:
        raise JostleError(f"{results.manifest} has changed. {advice}")
    top = results.root.parent
    needed = [str((results.archived / name).relative_to(top)) for name in NEEDED]
    if difference := next(differences(top, manifest, needed), None):
        raise JostleError(f"{difference} {advice}")
    return manifest


def _edits(origin: Origin, plan: Plan, manifest: Manifest, results: Results) -> Iterator[str]:
    sources = Sources(origin.folder, results)
    for file in origin.files:
        path = origin.folder / file.name
        if path.is_file() and sources.hash(path) != file.sha256:
            yield f"{file.name} differs from the archive's"
        elif file.is_packed_in_place and not path.is_file():
            yield f"{file.name} has been removed"
    known = {*manifest, *(file.name for file in origin.files)}
    patterns = {
        pattern
        for setup in plan.setups
        for keys in (plan.scene_keys(setup), plan.policy_keys(setup))
        for pattern in with_task(keys.files, setup.task)
    }
    for pattern in sorted(patterns):
        with suppress(JostleError):  # It matches nothing: the weights aren't here.
            names = map(os.path.normpath, sources.files([pattern]).files)
            yield from (f"{name} has been added" for name in names if name not in known)
