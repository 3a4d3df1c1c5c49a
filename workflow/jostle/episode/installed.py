"""What an interpreter has installed, found without importing any of it.

It also runs as a script in a scene's interpreter, so it uses the standard library alone.
"""

import json
import sys
from importlib import metadata, util
from pathlib import Path
from typing import Any


def version(distribution: str) -> str | None:
    try:
        found = metadata.distribution(distribution)
    except metadata.PackageNotFoundError:
        return None
    origin = json.loads(found.read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id")
    return f"{found.version}+{commit[:12]}" if commit else found.version


def locate(module: str) -> dict[str, Any] | None:
    """The `versions` of the distributions that hold a top-level module, or else its `paths`."""
    spec = util.find_spec(module)
    if spec is None:
        return None
    paths = list(spec.submodule_search_locations or [str(spec.origin)])
    if {"site-packages", "dist-packages"} & set(Path(paths[0]).parts):
        names = [module] if version(module) else metadata.packages_distributions().get(module)
        if names:
            return {"versions": {name: version(name) for name in names}}
    return {"paths": paths}


def survey(distributions: list[str], modules: list[str]) -> dict[str, Any]:
    return {
        "versions": {name: version(name) for name in distributions},
        "modules": {name: locate(name) for name in modules},
    }


if __name__ == "__main__":
    del sys.path[0]
    print(json.dumps(survey(*json.loads(sys.argv[1]))))
