"""The observation as a policy's `inputs` and `history` shape it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jostle.errors import options
from jostle.policies.wiring.inputs import Input

Tree = dict[str, "Input | Tree"]
"""Inputs by their keys, with a tree of its own for each group."""


def as_tree(inputs: Sequence[Input]) -> Tree:
    tree: dict[str, Any] = {}
    for each in inputs:
        group = tree
        for key in each.keys[:-1]:
            group = group.setdefault(key, {})
        group[each.keys[-1]] = each
    return tree


class Shown(Mapping[str, Any]):
    """A mapping that computes each value when it is read, so that no other picture is rendered.

    It lacks the keys whose fields a perturbation has removed.
    """

    def __init__(
        self,
        tree: Tree,
        steps: Sequence[Mapping[str, Any]],
        keeps_fields: bool = False,
        has_history: bool = False,
    ) -> None:
        """`steps` are the observations of the last steps, the current one last."""
        self._tree = tree
        self._steps = steps
        self._keeps_fields = keeps_fields
        self._has_history = has_history
        self._values: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._values:
            node = self._node(key)
            if isinstance(node, dict):
                self._values[key] = Shown(node, self._steps, has_history=self._has_history)
            elif node and (value := self._compute(node)) is not _ABSENT:
                self._values[key] = value
            else:
                raise KeyError(f"no field '{key}'. {options(str(key), self)}")
        return self._values[key]

    def _node(self, key: Any) -> "Input | Tree | None":
        if key in self._tree or not self._keeps_fields:
            return self._tree.get(key)
        return Input((key,), {"from": [key]})

    def _compute(self, each: Input) -> Any:
        now = _value(each, self._steps[-1])
        if not (self._has_history and each.fields) or now is _ABSENT or isinstance(now, str):
            return now
        values = [now]
        for step in self._steps[-2::-1]:
            value = _value(each, step)
            values.append(values[-1] if value is _ABSENT else value)
        return np.stack(values[::-1])

    def __contains__(self, key: object) -> bool:
        node = self._node(key)
        if isinstance(node, Input):
            return all(field in self._steps[-1] for field in node.fields)
        return node is not None

    def __iter__(self) -> Iterator[str]:
        offered = dict.fromkeys(self._steps[-1])  # Asking for an absent one counts as reading it.
        for key in offered | self._tree if self._keeps_fields else self._tree:
            node = self._tree.get(key)
            if not isinstance(node, Input) or all(field in offered for field in node.fields):
                yield key

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def whole(self) -> dict[str, Any]:
        """Every value, in plain dicts."""
        keys = dict.fromkeys([*self, *self._tree] if self._keeps_fields else self._tree)
        values = {key: self.get(key, _ABSENT) for key in keys}
        return {
            key: value.whole() if isinstance(value, Shown) else value
            for key, value in values.items()
            if value is not _ABSENT
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a dict of the values, without the simulator behind them."""
        return dict, (self.whole(),)

    def __repr__(self) -> str:
        return f"<observation: {', '.join(self)}>"


_ABSENT = object()


def _value(each: Input, observation: Mapping[str, Any]) -> Any:
    values = [observation.get(field, _ABSENT) for field in each.fields]
    return _ABSENT if any(value is _ABSENT for value in values) else each.compute(values)
