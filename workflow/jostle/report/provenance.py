"""The versions and hashes behind a run."""

from collections.abc import Iterator

from jostle.report.evidence import Evidence
from jostle.report.labels import Record
from jostle.report.table import Table, column


def provenance(run: Evidence) -> Table:
    hashes = [("Plan", "hash", run.folder.name)] if run.folder else []
    entries = dict.fromkeys([*hashes, *(each for plan in run.plans for each in _entries(plan))])
    rows = [dict(zip(("of", "what", "value"), entry, strict=True)) for entry in entries]
    columns = [column("Of", "of"), column("What", "what"), column("Value", "value", kind="code")]
    return Table("provenance", columns, rows)


def _entries(plan: Record) -> Iterator[tuple[str, str, str]]:
    for name, version in plan["versions"].items():
        yield "Workflow", name, version
    for setup in plan["setups"]:
        scene = f"Scene {setup['scene']}"
        yield scene, "backend", plan["config"]["scenes"][setup["scene"]]["backend"]
        for name, version in setup["identity"]["simulator"].items():
            yield scene, name, version
    for details in plan.get("details", ()):
        for name in sorted(details.keys() - {"scene", "task"}):
            yield f"Scene {details['scene']}", name, details[name]
    for name, keys in plan["config"]["policies"].items():
        # Not a server's URL, which may hold a token, and is no part of the identity.
        for key in ("python", "version", "preset"):
            if keys.get(key):
                yield f"Policy {name}", key, str(keys[key])
        for part in ("keys", "source"):
            for setup in (setup for setup in plan["setups"] if setup["policy"] == name):
                yield f"Policy {name}", f"hash of its {part}", setup["identity"][f"policy_{part}"]
    for setup in plan["setups"]:
        for name, sha in setup["files"].items():
            yield "File", name, sha
