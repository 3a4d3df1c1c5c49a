"""Every chooser that a plan has."""

from jostle.plan.chooser import Chooser
from jostle.plan.diagnoses import diagnoses
from jostle.plan.hunts import hunts
from jostle.plan.plan import Plan
from jostle.plan.search import searches
from jostle.plan.waves import waves


def choosers(plan: Plan) -> list[Chooser]:
    """In a fixed order, which is also that of their rows in episodes.parquet."""
    return [*waves(plan), *searches(plan), *hunts(plan), *diagnoses(plan)]
