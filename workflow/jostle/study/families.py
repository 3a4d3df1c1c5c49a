"""One declared policy that stands for many: a sweep's values, or a training run's checkpoints."""

import glob
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jostle.effects.arguments import Argument, Number
from jostle.errors import JostleError, options
from jostle.files import at_home
from jostle.study.conditions import labels
from jostle.study.config import PolicyConfig
from jostle.study.forms import Sweep, count_values, read_form

CHECKPOINT = "{checkpoint}"
MOST_POLICIES = 1000


class Member(NamedTuple):
    """One of the policies that a declared one stands for."""

    name: str
    keys: PolicyConfig
    declared: str
    """The name in config.yaml."""
    run: str | None = None
    """The training run that it belongs to. A sweep gives a run for each of its values."""
    checkpoint: str | None = None


class _Anything(Argument):
    expected = "a value"

    def accepts(self, value: Any) -> bool:
        return True


def is_sweep(value: Any) -> bool:
    """Any other mapping in `args` is the policy's own business."""
    return (
        isinstance(value, dict)
        and [*value] == ["sweep"]
        and isinstance(value["sweep"], list | dict)
    )


def without_swept_replans(content: Any) -> tuple[Any, dict[str, Any]]:
    """The content of config.yaml as its model takes it, and each policy's sweep of `replan`."""
    match content:
        case {"policies": dict(policies)}:
            swept = {
                name: keys["replan"]
                for name, keys in policies.items()
                if isinstance(keys, dict) and is_sweep(keys.get("replan"))
            }
            plain = {name: policies[name] | {"replan": None} for name in swept}
            return content | {"policies": policies | plain}, swept
    return content, {}


def members(name: str, keys: PolicyConfig, replan: Any, folder: Path) -> Iterator[Member]:
    """`replan` is the policy's sweep of that key, which `keys` can't hold, or None."""
    declared = {("replan", True): replan} if replan else {}
    declared |= {(key, False): value for key, value in keys.args.items() if is_sweep(value)}
    if replan and (why := keys.refused_keys.get("replan")):
        raise JostleError(f"`replan` doesn't go with `{keys.kind}`: {why}.")
    checkpoints = _checkpoints(keys, folder)
    if math.prod(map(count_values, declared.values())) * len(checkpoints) > MOST_POLICIES:
        raise JostleError(f"it stands for more than {MOST_POLICIES:,} policies. Choose fewer.")
    sweeps = {slot: _sweep(*slot, value) for slot, value in declared.items()}
    choices = [zip(labels(key, s), s.values, strict=True) for (key, _), s in sweeps.items()]
    for picks in itertools.product(*choices):
        parts = [label for label, _ in picks]
        values = dict(zip(sweeps, (value for _, value in picks), strict=True))
        own = {"replan": values.pop(("replan", True), keys.replan)}
        own["args"] = keys.args | {key: value for (key, _), value in values.items()}
        swept = keys.model_copy(update=own)
        for checkpoint in checkpoints:
            if checkpoint is None:
                yield Member(_named(name, parts), swept, name)
            else:
                saved, run = _at(swept, checkpoint), _named(name, parts)
                yield Member(_named(name, [checkpoint, *parts]), saved, name, run, checkpoint)


def _named(name: str, parts: list[str]) -> str:
    return f"{name}/{','.join(parts)}" if parts else name


def _sweep(key: str, is_replan: bool, declared: Any) -> Sweep:
    try:
        found = read_form(declared, Number(minimum=1, whole=True) if is_replan else _Anything())
    except JostleError as error:
        raise JostleError(f"`{key}` {error}") from None
    assert isinstance(found, Sweep)
    return found


def _checkpoints(keys: PolicyConfig, folder: Path) -> list[str] | list[None]:
    """What `{checkpoint}` matches, in natural order. Without it, there is one policy."""
    paths = [text for text in [keys.checkpoint, *keys.files] if text and CHECKPOINT in text]
    if not paths:
        return [None]
    if CHECKPOINT not in repr([keys.checkpoint, keys.args]):
        raise JostleError(
            f"only its `files` have `{CHECKPOINT}`, so all of its policies would be the same. "
            "Put it in the checkpoint's path, or in `args`."
        )
    if not (found := _matches(str(at_home(paths[0])), folder)):
        start = Path(paths[0].partition(CHECKPOINT)[0] + "*")
        beside = [each.name for each in (folder / at_home(str(start.parent))).glob("*")]
        hint = f" {options(start.name, beside)}" if beside else ""
        raise JostleError(f"'{paths[0]}' matches nothing.{hint}")
    return found


def _matches(path: str, folder: Path) -> list[str]:
    """A link to another match, as `last` often is, is left out."""
    pieces = re.split(r"(\{checkpoint\}|\{task\}|\*+)", path)
    wild = "".join("*" if place % 2 else glob.escape(text) for place, text in enumerate(pieces))
    exact = "".join(
        ("([^/]+)" if text == CHECKPOINT else "[^/]*") if place % 2 else re.escape(text)
        for place, text in enumerate(pieces)
    )
    found = []
    for name in glob.glob(wild, root_dir=folder):  # noqa: PTH207 (absolute)
        if (match := re.fullmatch(exact, name)) and len(set(match.groups())) == 1:
            found.append((match[1], (folder / name).resolve()))
    first: dict[Path, str] = {}
    for checkpoint, real in sorted(found, key=lambda each: _natural(each[0])):
        first.setdefault(real, checkpoint)
    return list(dict.fromkeys(first.values()))


def _natural(text: str) -> tuple[list[str | int], str]:
    """Sorts 9 before 10, and numbers before words."""
    parts = re.split(r"([0-9]+)", text)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], text


def _at(keys: PolicyConfig, checkpoint: str) -> PolicyConfig:
    given = keys.model_dump(include={"args", "files", *([keys.kind] if keys.checkpoint else [])})
    return keys.model_copy(update=filled(given, CHECKPOINT, checkpoint))


def filled(value: Any, name: str, text: str) -> Any:
    """Put a text in place of a name such as `{task}`, and leave other braces as they are."""
    if isinstance(value, dict):
        return {key: filled(item, name, text) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, name, text) for item in value]
    return value.replace(name, text) if isinstance(value, str) else value
