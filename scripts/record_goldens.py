"""Record the goldens in tests/releases/, after a new `revision` or an edit of their studies.

It refuses to record another result under an id that a golden already has.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from releases.golden import STUDIES, Golden, NoVerdictError, changes_of_behaviour, simulate
from releases.harness import ROOT, check_out


def record(study: str, commit: str | None, scratch: Path) -> None:
    code = check_out(commit, scratch / "code") if commit else ROOT
    if not code:
        sys.exit(f"Git has no commit '{commit}'.")
    new = simulate(study, scratch / "study", {}, code)
    new.commit = commit
    old_ids = set()
    if Golden.path(study).exists():
        old = Golden.read(study)
        old_ids = set(old.episodes)
        if changes := changes_of_behaviour(study, old, new, scratch):
            sys.exit(
                "\n".join(changes) + f"\n{study}: not recorded. These episodes kept their ids and "
                "changed their results. Undo the change, or raise the `revision` of what changed."
            )
        if old_ids == set(new.episodes):
            print(f"{study}: its {len(old_ids)} episodes are as recorded.")
            return
    new.write(study)
    added, gone = len(new.episodes.keys() - old_ids), len(old_ids - new.episodes.keys())
    print(f"{study}: {len(new.episodes)} episodes. New ids: {added}. Ids that are gone: {gone}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=STUDIES)
    parser.add_argument("--commit", help="record this commit's code, and not the working tree's")
    arguments = parser.parse_args()
    for study in arguments.studies:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                record(study, arguments.commit, Path(scratch))
            except NoVerdictError as reason:
                sys.exit(f"{study}: not recorded. {reason}")


if __name__ == "__main__":
    main()
