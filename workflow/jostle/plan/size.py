"""The size of the comparison that a plan leads to, from which its power follows."""

from collections import defaultdict
from collections.abc import Sequence

from jostle.analysis.phrases import size_in_points
from jostle.analysis.power import Design, smallest_drop
from jostle.plan.plan import Cell, Plan

ASSUMED_RATE = 0.9


def describe_power(plan: Plan) -> str | None:
    """A sentence on the smallest drop that the study could find; None if no success gates."""
    policies: dict[str, set[str]] = defaultdict(set)
    for setup in plan.setups:
        policies[setup.scene].add(setup.policy)
    baseline = plan.config.baseline
    cells = [cell for cell in plan.cells if not cell.searched and {baseline} < policies[cell.scene]]
    # The power for a measure depends on its spread, which no plan knows.
    cells = [cell for cell in cells if plan.config.scenes[cell.scene].success is not False]
    if not cells or "success" not in (plan.config.compare.measures or ["success"]):
        return None
    by_condition = defaultdict(list)
    for cell in cells:
        by_condition[cell.condition].append(cell)
    candidates = len(set().union(*(policies[cell.scene] for cell in cells))) - 1
    whole = _design(plan, cells, candidates)
    if (overall := smallest_drop(whole, ASSUMED_RATE)) is None:
        return "The study is too small to find any drop reliably. Add seeds or scenarios."
    found = f"about {_rounded(overall)} overall"
    if len(by_condition) > 1:
        designs = (_design(plan, own, candidates) for own in by_condition.values())
        smallest = min(designs, key=lambda design: design.pairs)
        parts = len(by_condition) + whole.tasks * (whole.tasks > 1)
        alone = smallest_drop(smallest.as_part_of(whole, parts), ASSUMED_RATE)
        found += f", and {'none' if alone is None else _rounded(alone)} in one condition alone"
    cost = " `sequential` needs a larger one." * plan.config.compare.sequential
    return (
        f"The smallest drop from {ASSUMED_RATE:.0%} that it would find 4 times in 5 is "
        f"{found}.{cost}"
    )


def _rounded(drop: float) -> str:
    return size_in_points(float(f"{drop:.2g}"))


def _design(plan: Plan, cells: Sequence[Cell], candidates: int) -> Design:
    # Sets share scenarios, so the seeds of each are gathered as the bits of a number.
    of_scenario: dict[str, int] = defaultdict(int)
    of_base: dict[str, int] = defaultdict(int)
    tasks = set()
    for cell in cells:
        for id, first, stop in cell.scenarios:
            scenario, seeds = plan.scenarios[id], (1 << stop) - (1 << first)
            of_scenario[id] |= seeds
            of_base[scenario.base] |= seeds
            tasks.add((cell.scene, scenario.task))
    return Design(
        tasks=len(tasks),
        scenarios=len(of_base),
        starts=sum(seeds.bit_count() for seeds in of_base.values()),
        pairs=sum(seeds.bit_count() for seeds in of_scenario.values()),
        unit=plan.config.compare.unit,
        candidates=candidates,
        has_sweeps=any(cell.swept and cell.level is not None for cell in cells),
        stops_early=any(cell.up_to for cell in cells),
    )
