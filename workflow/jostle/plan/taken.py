"""The record of the episodes that choosers took, so that nothing has to derive them again.

A chooser has a file in its invocation's folder, with a JSON line for each episode.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from jostle.files import replacing
from jostle.plan.plan import Episode, Plan

FOLDER = "taken"


class TakenLog:
    """Writes one chooser's file. The first `flush` replaces what an earlier attempt left."""

    def __init__(self, path: Path, episodes: Iterable[Episode] = ()) -> None:
        self.path = path
        self.unwritten = list(episodes)
        self._has_replaced = False

    def flush(self) -> None:
        lines = "".join(json.dumps(episode.entry) + "\n" for episode in self.unwritten)
        if self._has_replaced:
            with self.path.open("a") as file:
                file.write(lines)
        else:
            with replacing(self.path) as draft:
                draft.write_text(lines)
        self.unwritten, self._has_replaced = [], True


def taken_file(work: Path, chooser_number: int) -> Path:
    return work / FOLDER / f"{chooser_number:07}.jsonl"


def planned_episodes(plan: Plan, work: Path) -> list[Episode]:
    """An invocation's fixed episodes, then those that its choosers have taken so far."""
    files = sorted((work / FOLDER).glob("[!.]*"))
    # The last piece is empty, or a line that a kill cut short.
    lines = (line for file in files for line in file.read_text().split("\n")[:-1])
    return [*plan.fixed_episodes(), *plan.look_up(map(json.loads, lines))]
