"""What training left beside an agent: the RL Zoo's settings, and VecNormalize's statistics."""

import re
from collections.abc import Collection
from pathlib import Path

from jostle.errors import JostleError
from jostle.policies.checkpoints.adapter import existing_file
from jostle.policies.checkpoints.sb3.saved import Saved

TIME_FEATURE = "sb3_contrib.common.wrappers.TimeFeatureWrapper"
CHANGE_THE_ENVIRONMENT = ("env_wrapper", "vec_env_wrapper", "env_kwargs")
_ZOO_HEADER = "!!python/object/apply:collections.OrderedDict"
# The Zoo dumps a list of pairs, with Python's tags. A worker may have no YAML parser.
_ZOO_KEY = re.compile(r"^[- ] - - (\w+)\s+- ", re.MULTILINE)
_NOT_THE_AGENTS_NAME = re.compile(r"vec.?normali[sz]e|stats|[\W_]")
_NAME_THEM = "Name them with `args: {normalize: PATH}`, or write `args: {normalize: false}`."


class Zoo:
    """The settings of a run of the RL Zoo. They are empty for an agent from elsewhere."""

    def __init__(self, agent: Path) -> None:
        # As the Zoo trains, or else as it publishes.
        configs = [*agent.parent.glob("*/config.yml"), *agent.parent.glob("config.yml")]
        folders = [path.parent for path in configs if _text(path).startswith(_ZOO_HEADER)]
        folders = [folder for folder in folders if folder.name == agent.stem] or folders
        if len(folders) > 1:
            raise JostleError(
                f"'{agent.name}' lies beside the settings of several of the Zoo's runs: "
                f"{', '.join(sorted(folder.name for folder in folders))}. Keep only its own there."
            )
        self.folder = folders[0] if folders else None
        named = (folder / name for folder in folders for name in ("args.yml", "config.yml"))
        self.files = {path.name: path for path in named if path.is_file()}
        self.settings: dict[str, str] = {}
        for path in self.files.values():
            parts = _ZOO_KEY.split(_text(path))
            for key, value in zip(parts[1::2], parts[2::2], strict=True):
                if (text := " ".join(value.split())) not in ("null", "false", "{}", "[]"):
                    self.settings[key] = text.removeprefix("- ")

    def check_environment(self, ignored: Collection[str]) -> None:
        """Refuse the changes to the environment that nothing here makes."""
        for key in CHANGE_THE_ENVIRONMENT:
            if key not in ignored and self.settings.get(key, TIME_FEATURE) != TIME_FEATURE:
                raise JostleError(
                    f"the Zoo trained it with the `{key}` {self.settings[key][:200]}, which Jostle "
                    "doesn't apply. Give the scene an environment that has it, and write `args: "
                    f"{{ignore_zoo: [{key}]}}`."
                )


def find_statistics(saved: Saved, zoo: Zoo) -> Path | None:
    """The agent's VecNormalize file. It refuses to guess, and to go on without one that is due."""
    agent = saved.path
    if saved.was_normalised is False or (zoo.folder and "normalize" not in zoo.settings):
        return None
    others = [
        path
        for folder in dict.fromkeys([agent.parent, zoo.folder or agent.parent])
        for path in sorted(folder.glob("*.pkl"))
        if _holds_statistics(path)
    ]
    for wanted in (_bare_name(agent), ""):
        if len(own := [path for path in others if _bare_name(path) == wanted]) == 1:
            return existing_file(Path(), str(own[0]))
    if others:
        raise JostleError(
            f"it's unclear whether '{others[0].name}' has the VecNormalize statistics of "
            f"'{agent.name}'. {_NAME_THEM}"
        )
    if saved.was_normalised or zoo.folder:
        raise JostleError(
            f"'{agent.name}' was trained with VecNormalize, whose statistics aren't beside it. "
            + _NAME_THEM
        )
    return None


def _holds_statistics(path: Path) -> bool:
    """Its name is enough, so that a damaged file gets refused."""
    with path.open("rb") as file:
        return "normali" in path.name.lower() or b"VecNormalize" in file.read(200)


def _bare_name(path: Path) -> str:
    """The same for `run_500_steps.zip` and `run_vecnormalize_500_steps.pkl`."""
    return _NOT_THE_AGENTS_NAME.sub("", path.stem.lower())


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
