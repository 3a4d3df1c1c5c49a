"""From a set with `hunt` to its axes on each task, or to its diagnosis."""

from collections.abc import Iterator
from dataclasses import replace

from jostle.errors import INSTALL, JostleError
from jostle.plan.axes import Axes, LeftOut, declared_axes
from jostle.plan.corrections import Case, corrections
from jostle.plan.default_axes import default_axes
from jostle.plan.expand import Scenarios, SetExpansion
from jostle.plan.plan import PlannedDiagnosis, PlannedHunt
from jostle.plan.sources import Interpreter
from jostle.scenes.capabilities import Capabilities
from jostle.study.scenarios import HuntOptions

FEWEST_STARTS = 20
"""With fewer, too few are left to confirm a weakness on."""
MOST_AXES = 1000


def planned_hunts(
    expansion: SetExpansion, scenarios: Scenarios, interpreter: Interpreter
) -> Iterator[PlannedHunt]:
    """The set's hunt on each of its tasks. Its faults are added to those of `expansion`."""
    if not (options := expansion.keys.hunt) or expansion.faults:
        return
    try:
        starts = _count_starts(expansion)
        for task in sorted(expansion.tasks):
            hunt = PlannedHunt(expansion.keys.id, task, options, None, starts=starts)
            if offered := expansion.offered.get(task):
                axes = _axes(expansion, options, task, offered, interpreter)
                hunt = _with_axes(hunt, axes, expansion, scenarios)
            yield hunt
    except JostleError as error:
        expansion.faults.append(f"{expansion.declared.where('hunt')}: {error}")


def planned_diagnoses(expansion: SetExpansion) -> Iterator[PlannedDiagnosis]:
    """All of a scene's tasks have the same fields and actions, so the first stands for them."""
    if (options := expansion.keys.hunt) and not expansion.faults:
        offered = expansion.offered.get(expansion.tasks[0])
        yield PlannedDiagnosis(
            expansion.keys.id, options.episodes, _count_starts(expansion), offered
        )


def users_effects(expansion: SetExpansion) -> list[str]:
    """The user's own effects that a set's hunt may try, which are known before its axes."""
    keys = expansion.keys
    if not keys.hunt or expansion.faults:
        return []
    return [n for n in (*keys.hunt.only, *(each.type for each in keys.perturbations)) if ":" in n]


def _count_starts(expansion: SetExpansion) -> int | None:
    count = expansion.backend.count_starts
    if (starts := count(expansion.params) if count else None) and starts < FEWEST_STARTS:
        raise JostleError(
            f"a hunt confirms what it finds on other starts, so it needs {FEWEST_STARTS}, and "
            f"these `params` leave it {starts}."
        )
    return starts


def _axes(
    expansion: SetExpansion,
    options: HuntOptions,
    task: str,
    offered: Capabilities,
    interpreter: Interpreter,
) -> Axes:
    if expansion.keys.perturbations:
        found = declared_axes([checked for checked, _ in expansion.checked])
    else:
        found = _installed(default_axes(offered, task, options.only, options.skip), interpreter)
    if not found.axes:
        reasons = " ".join(f"{each.name}: {each.reason}" for each in found.left_out[:3])
        raise JostleError(f"nothing is left to try on '{task}'. {reasons}".strip())
    if len(found.axes) > MOST_AXES:
        raise JostleError(
            f"'{task}' has {len(found.axes):,} axes, and a hunt may have {MOST_AXES:,}. Use `only`."
        )
    return found


def _installed(found: Axes, interpreter: Interpreter) -> Axes:
    """Without the axes whose effect needs a library that the scene's interpreter lacks."""
    needs = {axis.name: axis.ladder[0].effect.libraries for axis in found.axes}
    lacking = {name for name in set().union(*needs.values()) if not interpreter.has(name)}
    reasons = {
        axis: f"it needs {name}, which the scene's Python lacks. {INSTALL[name]}"
        for axis, names in needs.items()
        for name in lacking.intersection(names)
    }
    kept = (
        replace(axis, rivals=tuple(name for name in axis.rivals if name not in reasons))
        for axis in found.axes
        if axis.name not in reasons
    )
    return Axes(tuple(kept), (*found.left_out, *(LeftOut(*each) for each in reasons.items())))


def _with_axes(
    hunt: PlannedHunt, found: Axes, expansion: SetExpansion, scenarios: Scenarios
) -> PlannedHunt:
    scene, offered = (
        expansion.study.config.scenes[expansion.keys.scene],
        expansion.offered[hunt.task],
    )
    corrected = {}
    for axis in found.axes:
        cases = (Case.of(scene, hunt.task, any(expansion.params), [rung]) for rung in axis.ladder)
        if names := {name for case in cases for name in corrections(case, offered).names}:
            corrected[axis.name] = sorted(names)
    types = sorted({axis.ladder[0].type for axis in found.axes})
    effects = {name: scenarios.effect_code(name) for name in types}
    return replace(hunt, axes=found, effects=effects, corrections=corrected)
