"""Say how many episodes a comparison of two policies needs, before any is run.

jostle power --rate 0.9 --drop 0.1       to find a fall from 90% to 80%
jostle power --rate 0.9 --margin 0.05    for an equal policy to pass a margin of 5 points
jostle power --rate 0.9 --seeds 50       the smallest drop that 50 seeds find
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jostle.analysis.inference.multiplicity import POWER
from jostle.analysis.phrases import size_in_points
from jostle.analysis.power import MOST_PAIRS, Design, chance, least_enough, smallest_drop
from jostle.analysis.units import UNITS
from jostle.errors import NO_ANSWER, JostleError, counted
from jostle.files import write_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--rate", type=float, required=True, metavar="R", help="the baseline's success, as 0.9")
    add("--drop", type=float, metavar="D", help="the candidate's true drop; 0.1 is 10 points")
    add("--margin", type=float, metavar="X", help="plan to pass this margin; --drop is then 0")
    add("--tasks", type=int, default=1, metavar="N", help="by default 1")
    add("--scenarios", type=int, default=1, metavar="N", help="in each task; by default 1")
    add("--seeds", type=int, metavar="N", help="in each scenario: say what so many can show")
    add("--unit", choices=UNITS, default="auto", help="as in jostle compare")
    add("--power", type=float, default=POWER, metavar="P", help=f"the chance wanted; {POWER}")
    add("--json", type=Path, metavar="FILE", help="also write the answer to FILE")


@dataclass(frozen=True)
class Question:
    """The command's arguments, checked."""

    rate: float
    drop: float | None
    margin: float | None
    tasks: int
    scenarios: int
    seeds: int | None
    unit: str
    power: float

    def __post_init__(self) -> None:
        shares = {"rate": self.rate, "margin": self.margin, "power": self.power}
        for name, share in shares.items():
            if share is not None and not (0 < share < 1 or (name, share) == ("rate", 1)):
                raise JostleError(f"--{name} is a share from 0 to 1, not {share:g}: 0.05 is 5%.")
        sizes = {"tasks": self.tasks, "scenarios": self.scenarios, "seeds": self.seeds}
        for name, size in sizes.items():
            if size is not None and size < 1:
                raise JostleError(f"--{name} is at least 1, not {size}.")
        if self.design(self.seeds or 1).pairs > MOST_PAIRS:
            raise JostleError(f"That is over {MOST_PAIRS:,} episodes. Plan a smaller study.")
        if self.drop is not None and not 0 <= self.drop <= self.rate:
            raise JostleError(
                f"--drop is a share from 0 to the rate, {self.rate:g}, not {self.drop:g}: "
                "0.1 is 10 points."
            )
        if self.margin is not None and (self.drop or 0) >= self.margin:
            raise JostleError("A drop as large as the margin is meant to fail it. Lower --drop.")
        if self.margin is None and not self.drop and self.seeds is None:
            raise JostleError("Say what to plan for: --drop above 0, --margin or --seeds.")

    @property
    def goal(self) -> str:
        start, end = (f"{100 * rate:.4g}%" for rate in (self.rate, self.rate - (self.drop or 0)))
        if self.margin is None:
            return f"find a drop from {start} to {end}"
        return f"pass a margin of {size_in_points(self.margin)} with {end} against {start}"

    def design(self, seeds: int, **changes: Any) -> Design:
        keys: dict[str, Any] = {"scenarios": self.scenarios, "unit": self.unit, **changes}
        return Design.grid(self.tasks, seeds=seeds, **keys)

    def chance(self, design: Design) -> float:
        return chance(design, self.rate, self.drop or 0.0, self.margin)

    def is_enough(self, design: Design) -> bool:
        return self.chance(design) >= self.power

    def seeds_needed(self, **changes: Any) -> int | None:
        return least_enough(lambda seeds: self.design(seeds, **changes), self.is_enough)

    def scenarios_needed(self, seeds: int) -> int | None:
        # From 2, since a single scenario in each task would make seeds the units.
        more = least_enough(lambda n: self.design(seeds, scenarios=n + 1), self.is_enough)
        return more and more + 1


def run(arguments: argparse.Namespace) -> int:
    asked = {name: getattr(arguments, name) for name in Question.__dataclass_fields__}
    question = Question(**asked)
    answer, lines = _of_given_seeds(question, question.seeds) if question.seeds else _need(question)
    if arguments.json:
        write_json(arguments.json, {"format": 1, **asked, **answer})
    print("\n".join(lines))
    return NO_ANSWER if answer["episodes"] is None else 0


def _need(question: Question) -> tuple[dict[str, Any], list[str]]:
    """The seeds that the question needs, as JSON and as sentences."""
    aim = f"{question.goal}, with a chance of {question.power:.0%}"
    if (seeds := question.seeds_needed()) is None:
        return {"episodes": None}, [f"No number of seeds would {aim}.", *_ways_out(question)]
    design = question.design(seeds)
    lines = [f"To {aim}, run about {_size(question, seeds)}."]
    if (
        question.scenarios > 1
        and design.units(margin=question.margin is not None) > design.scenarios
    ):
        lines.append("The verdict will hold on these scenarios only.")
    up_to = None if question.unit == "scenario" else question.seeds_needed(stops_early=True)
    if up_to is not None and up_to > 1:
        scope = ", on these scenarios only" if question.scenarios > 1 else ""
        lines.append(
            f"`seeds: {{up_to: {up_to}}}` has the same chance{scope}, and stops early when the "
            "answer is clear."
        )
    return {"seeds": seeds, "episodes": design.pairs, "up_to": up_to}, lines


def _ways_out(question: Question) -> list[str]:
    """What would answer a question that more seeds can't."""
    lines = []
    for each in (1, 10):
        if scenarios := question.scenarios_needed(each):
            wider = replace(question, scenarios=scenarios)
            lines.append(f"With more scenarios: {_size(wider, each)}.")
    if seeds := question.seeds_needed(unit="seed"):
        lines.append(f"With --unit seed, on these scenarios only: {_size(question, seeds)}.")
    return lines or [f"It would take over {MOST_PAIRS:,} episodes."]


def _of_given_seeds(question: Question, seeds: int) -> tuple[dict[str, Any], list[str]]:
    """What so many seeds can show, as JSON and as a sentence."""
    design, opening = question.design(seeds), f"With {_size(question, seeds)},"
    if question.drop or question.margin:
        found = question.chance(design)
        line = f"{opening} the chance to {question.goal} is about {found:.0%}."
        return {"episodes": design.pairs, "chance": found}, [line]
    drop = smallest_drop(design, question.rate, question.power)
    size = "no drop" if drop is None else f"a drop of about {size_in_points(float(f'{drop:.2g}'))}"
    line = f"{opening} {size} from {100 * question.rate:.4g}% is found with a chance of "
    return {"episodes": design.pairs, "smallest_drop": drop}, [f"{line}{question.power:.0%}."]


def _size(question: Question, seeds: int) -> str:
    counts = {"task": question.tasks, "scenario": question.scenarios}
    factors = [counted(count, noun) for noun, count in counts.items() if count > 1]
    grid = " × ".join([*factors, counted(seeds, "seed")])
    episodes = f"{counted(question.design(seeds).pairs, 'episode')} of each policy"
    return f"{episodes} ({grid})" if factors else episodes
