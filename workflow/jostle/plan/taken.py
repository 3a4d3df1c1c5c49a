"""The record of the episodes that choosers took, so that nothing has to derive them again.

A chooser has a file in its invocation's folder, with a JSON line for each episode. The plan doesn't
list the scenarios that a hunt makes, so a hunt's lines describe them.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jostle.files import replacing
from jostle.plan.plan import ENTRY_COLUMNS, Episode, Plan, Scenario

FOLDER = "taken"


class TakenLog:
    """Writes one chooser's file. The first `flush` replaces what an earlier attempt left."""

    def __init__(self, path: Path, episodes: Iterable[Episode] = ()) -> None:
        self.path = path
        self.unwritten = list(episodes)
        self._has_replaced = False

    def flush(self) -> None:
        lines = "".join(json.dumps(_line(episode)) + "\n" for episode in self.unwritten)
        if self._has_replaced:
            with self.path.open("a") as file:
                file.write(lines)
        else:
            with replacing(self.path) as draft:
                draft.write_text(lines)
        self.unwritten, self._has_replaced = [], True


def _line(episode: Episode) -> list[Any]:
    return [*episode.entry, *([episode.scenario.to_json()] if episode.cell.hunted else [])]


def taken_file(work: Path, chooser_number: int) -> Path:
    return work / FOLDER / f"{chooser_number:07}.jsonl"


def planned_episodes(plan: Plan, work: Path) -> list[Episode]:
    """An invocation's fixed episodes, then those that its choosers have taken so far."""
    files = sorted((work / FOLDER).glob("[!.]*"))
    # The last piece is empty, or a line that a kill cut short.
    lines = [json.loads(line) for file in files for line in file.read_text().split("\n")[:-1]]
    size, id = len(ENTRY_COLUMNS), ENTRY_COLUMNS.index("scenario")
    made = (Scenario.from_json(line[id], line[size]) for line in lines if line[size:])
    taken = plan.with_scenarios(made).look_up(line[:size] for line in lines)
    return [*plan.fixed_episodes(), *taken]
