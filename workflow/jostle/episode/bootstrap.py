"""The script that starts a worker or a host, in an interpreter that need not have Jostle."""

import sys

if __name__ == "__main__":
    del sys.path[0]
    if sys.version_info < (3, 10):  # noqa: UP036 (this is the user's interpreter)
        sys.exit("An `interpreter` must be Python 3.10 or later.")

    from importlib import import_module, util
    from pathlib import Path

    # By its location: its parent folder may be a site-packages that isn't this interpreter's.
    spec = util.spec_from_file_location("jostle", Path(__file__).parents[1] / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules["jostle"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["jostle"])
    import_module(f"jostle.episode.{sys.argv[1]}").serve(*map(int, sys.argv[2:]))
