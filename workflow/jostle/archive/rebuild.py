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
from jostle.errors import JostleError
from jostle.plan.launch import with_task
from jostle.plan.make import Draft, analysis_versions
from jostle.plan.plan import Plan
from jostle.plan.search import all_episodes
from jostle.plan.sources import Sources
from jostle.plan.tally import Tally
from jostle.store.layout import Results
from jostle.store.runs import ORIGIN
from jostle.store.store import Store
from jostle.study.study import CONFIG


def archived_plan(
    results: Results, config: Path, overrides: Mapping[str, Any]
) -> tuple[Draft, Origin] | None:
    """None for an ordinary study, and for an archive that has become one."""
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


def as_archived(tally: Tally, plan: Plan, store: Store) -> Tally:
    """An archive's errors are among its results, and are tried again only if it is damaged."""
    if not tally.to_simulate:
        return tally
    stored = store.index()
    episodes = {episode.id for episode in all_episodes(plan, stored)}
    return Tally(len(episodes), [], [], {}, set()) if episodes <= stored.keys() else tally


def _checked_manifest(results: Results) -> Manifest:
    advice = f"Unpack the archive again, or delete {results.manifest} to plan the study anew."
    if (manifest := read_manifest(results)) is None:
        raise JostleError(f"{results.manifest} has changed. {advice}")
    top = results.root.parent
    needed = [str((results.archived / name).relative_to(top)) for name in ("plan.json", ORIGIN)]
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
        for keys in (plan.config["scenes"][setup.scene], plan.config["policies"][setup.policy])
        for pattern in with_task(keys["files"], setup.task)
    }
    for pattern in sorted(patterns):
        with suppress(JostleError):  # It matches nothing: the weights aren't here.
            names = map(os.path.normpath, sources.files([pattern]).files)
            yield from (f"{name} has been added" for name in names if name not in known)
