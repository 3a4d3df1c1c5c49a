"""Running and analysing studies from Python. docs/api.md describes it; nothing else is public."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from jostle.analysis.compare import Comparison, compare
from jostle.analysis.curves import Curves, curves
from jostle.analysis.results import LATEST, read_results
from jostle.errors import JostleError

__all__ = [
    "Comparison",
    "Curves",
    "JostleError",
    "Sensitivity",
    "compare",
    "curves",
    "read_results",
    "run",
    "sensitivity",
]


def run(
    folder: str | Path = ".",
    cores: int | None = None,
    *,
    arguments: Sequence[str] = (),
    allow_errors: bool = False,
) -> pa.Table:
    """Run a study as `jostle run ARGUMENTS` does, and return its episodes.parquet.

    Raises JostleError if the study is refused or a job fails. It also does if an episode ended in
    an error or a condition has no valid episode, unless `allow_errors` is set.
    """
    folder = Path(folder).expanduser().absolute()
    if not folder.is_dir():
        raise JostleError(f"{folder} is not a folder. Name the one that holds config.yaml.")
    limit = [] if cores is None else [f"--cores={cores}"]
    before = _link_stamp(folder / LATEST)
    code, output = _jostle_run(folder, [*limit, *arguments])
    finished = _link_stamp(folder / LATEST) not in (None, before)
    if code and not (finished and allow_errors):
        _, found, message = f"\n{output}".partition("\nerror: ")
        raise JostleError(message.strip() if found else f"The run failed:\n{output[-2000:]}")
    if not finished:
        raise JostleError(f"With the arguments {' '.join(arguments)}, the run wrote no results.")
    return pq.read_table(folder / LATEST / "episodes.parquet")


def _link_stamp(link: Path) -> tuple[int, int] | None:
    """What tells a link from the one that it replaced, even if both have one target."""
    return (link.lstat().st_ino, link.lstat().st_mtime_ns) if link.is_symlink() else None


def _jostle_run(folder: Path, arguments: list[str]) -> tuple[int, str]:
    """The run's exit code and output, which is also shown as it comes.

    It gets its own process, since Snakemake takes over the working directory and the signals.
    """
    lines = []
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "jostle", "run", *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        process_group=0,
    ) as process:
        assert process.stdout
        try:
            for line in process.stdout:
                lines.append(line)
                print(line, end="", file=sys.stderr)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGINT)  # To its jobs too, as Ctrl-C would.
            process.communicate()
            raise
    return process.returncode, "".join(lines)


@dataclass(frozen=True)
class Sensitivity:
    """The result of a sensitivity analysis."""

    summary: str
    warnings: list[str]
    _document: dict[str, Any] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """The content of the JSON file that `jostle sensitivity` writes."""
        return self._document

    def save_figure(self, path: str | Path) -> None:
        """Draw the posteriors to a .png, .pdf or .svg file."""
        from jostle.report.sensitivity_figure import draw_sensitivity, filters_title
        from jostle.report.style import check_figure_path

        check_figure_path(Path(path))
        draw_sensitivity(self._document, [Path(path)], filters_title(self._document["filters"]))


def sensitivity(
    episodes: Any,
    *,
    outcome: str | Mapping[str, int] = "success",
    factors: Sequence[str] | None = None,
    filters: Mapping[str, Any] | None = None,
    given: Mapping[str, Any] | None = None,
    estimator: str = "auto",
    prior: str = "uniform",
    seed: int = 0,
) -> Sensitivity:
    """Find which factors drive an outcome, as `jostle sensitivity` does.

    `episodes` is a table or a data frame, a run's folder, or a file in JSON Lines.
    """
    from jostle.analysis.sensitivity.analyse import analyse
    from jostle.analysis.sensitivity.episodes import collect, read_rows
    from jostle.analysis.sensitivity.tables import table_rows

    observation = {outcome: 1} if isinstance(outcome, str) else outcome
    if not observation or any(value not in (0, 1) for value in observation.values()):
        raise JostleError('`outcome` must name a field, or give each 1 or 0: {"success": 0}.')
    names = None if factors is None else _texts(factors)
    if isinstance(episodes, str | Path):
        path = Path(episodes).expanduser()
        rows = read_rows([path / "episode_results.jsonl" if path.is_dir() else path])
    else:
        rows = table_rows(episodes, named=bool(names))
    wanted = {key: _texts(values) for key, values in (filters or {}).items()}
    document = analyse(
        collect(rows, {name: int(value) for name, value in observation.items()}, wanted),
        factors=names,
        given={name: str(value) for name, value in (given or {}).items()},
        estimator=estimator,
        prior=prior,
        seed=seed,
    )
    return Sensitivity(document["summary"], document["warnings"], document | {"filters": wanted})


def _texts(values: Any) -> list[str]:
    """One value or several, as they would be typed on the command line."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value) for value in (values if several else [values])]
