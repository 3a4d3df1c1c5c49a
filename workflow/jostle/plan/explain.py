"""Why each missing episode is missing, told against the run before."""

from collections import Counter, defaultdict
from contextlib import suppress
from itertools import islice

from jostle.analysis.phrases import listed
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode, Plan
from jostle.plan.tally import Tally
from jostle.store.layout import Results

CHANGES = {
    "policy_keys": "the keys of policy '{policy}' changed",
    "policy_source": "the source of policy '{policy}' changed",
    "policy_files": "the files of policy '{policy}' changed",
    "scene_source": "the source of scene '{scene}' changed",
    "step_loop": "Jostle's step loop changed",
    "scene_files": "the files of scene '{scene}' changed",
}


def earlier_plan(results: Results) -> Plan | None:
    for run in (results.latest, results.previous):
        with suppress(OSError, ValueError, KeyError, TypeError):  # It only explains.
            return Plan.read(run / "plan.json")
    return None


def reasons(plan: Plan, tally: Tally, outcomes: Outcomes, earlier: Plan | None) -> Counter[str]:
    """How many episodes are left to simulate for each reason."""
    found: Counter[str] = Counter()
    for each in tally.open_choosers:
        changes = filter(
            None, (outcomes.change(e) for e in tally.taken[each.number] if not outcomes.is_valid(e))
        )
        cause = "".join(f" ({change})" for change in islice(changes, 1))
        found[f"{each.chooser.name}{cause}, at most"] += each.left
    history = History(plan, earlier) if earlier else None
    for episode in tally.missing:
        if change := outcomes.change(episode):
            found[change] += 1
        elif episode.id in tally.attempts:
            found["ended in an error before"] += 1
        else:
            found[history.reason(episode) if history else "not simulated yet"] += 1
    return found


class History:
    """An earlier run's plan, against which a missing episode is explained."""

    def __init__(self, plan: Plan, earlier: Plan) -> None:
        self.plan = plan
        self.earlier = earlier
        self.setups = {(s.scene, s.task, s.policy): s.identity for s in earlier.setups}
        self.files = {name: sha256 for s in earlier.setups for name, sha256 in s.files.items()}
        self.conditions = {cell.condition for cell in earlier.cells}
        self.seeds: dict[str, int] = defaultdict(int)
        for scenario, _, stop in (entry for cell in earlier.cells for entry in cell.scenarios):
            for id in (scenario, earlier.scenarios[scenario].base):
                self.seeds[id] = max(self.seeds[id], stop)

    def reason(self, episode: Episode) -> str:
        return self._setup_change(episode) or self._scenario_change(episode)

    def _setup_change(self, episode: Episode) -> str | None:
        setup, earlier = episode.setup, self.earlier
        if setup.scene not in earlier.scenes:
            return f"new scene '{setup.scene}'"
        if setup.policy not in earlier.config.policies:
            return f"new policy '{setup.policy}'"
        was, now = earlier.scenes[setup.scene], self.plan.scenes[setup.scene]
        if keys := sorted(key for key in {*was, *now} if was.get(key) != now.get(key)):
            return f"`{'`, `'.join(keys)}` of scene '{setup.scene}' changed"
        before = self.setups.get((setup.scene, setup.task, setup.policy))
        if before is None:
            return f"new task '{setup.task}'"
        changes = [
            f"{name} {before.simulator.get(name, 'none')} → {version}"
            for name, version in setup.identity.simulator.items()
            if before.simulator.get(name) != version
        ]
        edited = [
            name for name, sha256 in setup.files.items() if self.files.get(name, sha256) != sha256
        ]
        named = f" ({listed(edited, most=2)})" if edited else ""
        changes += [
            text.format(policy=setup.policy, scene=setup.scene)
            for key, text in CHANGES.items()
            if getattr(before, key) != getattr(setup.identity, key)
        ]
        return ", and ".join(changes) + named if changes else None

    def _scenario_change(self, episode: Episode) -> str:
        scenario, condition = episode.scenario, episode.cell.condition
        before = self.earlier.scenarios.get(scenario.id)
        if condition not in self.conditions and not before:
            return f"new condition '{condition}'"
        if scenario.base not in self.earlier.scenarios:
            return f"new params in set '{episode.cell.set}'"
        if episode.seed >= self.seeds[scenario.id if before else scenario.base]:
            return "new seeds"
        if not before and scenario.corrections:
            rules = "; ".join(scenario.corrections)
            return f"condition '{condition}' changed, or a rule for it did ({rules})"
        if not before:
            return f"condition '{condition}' changed"
        if before.effects != scenario.effects:
            return f"the code of an effect in set '{episode.cell.set}' changed"
        return "not in the store"
