"""The whole analysis: from episodes to the JSON document that the figure is drawn from."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from jostle.analysis.phrases import listed
from jostle.analysis.sensitivity import ESTIMATORS, PRIORS
from jostle.analysis.sensitivity.episodes import Episodes
from jostle.analysis.sensitivity.factors import Floats, Sweep, discover
from jostle.analysis.sensitivity.marginals import Marginal, RatioPosterior, total_variation
from jostle.analysis.sensitivity.prior import Axis, Prior
from jostle.analysis.sensitivity.ratio import LEVEL, fit_ratio
from jostle.analysis.sensitivity.sampling import correlated_pairs, uneven_factors
from jostle.analysis.sensitivity.summary import outcome_name, summarise
from jostle.errors import INSTALL, JostleError, counted, options

Document = dict[str, Any]

_FEW = 20  # Episodes of the rarer outcome, or draws of a factor.
_DISAGREEMENT = 0.1  # In total variation.
_NEGLIGIBLE = 0.02  # An interaction's importance.


def analyse(
    episodes: Episodes,
    *,
    factors: Sequence[str] | None = None,
    given: Mapping[str, str] | None = None,
    estimator: str = "auto",
    prior: str = "uniform",
    seed: int = 0,
) -> Document:
    for value, known in ((estimator, ESTIMATORS), (prior, PRIORS)):
        if value not in known:
            raise JostleError(f"Can't use '{value}'. {options(str(value), known)}")
    if not (isinstance(seed, int) and 0 <= seed < 2**32):
        raise JostleError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    sweep = discover(episodes, factors)
    given = dict(given or {})
    belief = Prior(sweep, given, sampled=prior == "sampled")
    outcome = outcome_name(episodes.observation)
    _check_learnable(sweep, belief, outcome, given)
    _check_estimator(estimator, sweep)

    # On one thread, sums come in one order, so a machine's cores don't change the numbers.
    with threadpool_limits(1):
        model = fit_ratio(sweep)
        posterior = RatioPosterior(model, belief, np.random.default_rng(seed))
        shown = [index for index, axis in enumerate(belief.axes) if not axis.fixed]
        marginals = {index: posterior.marginal(index) for index in shown}
        importance = {index: posterior.importance(index) for index in shown}
        whole = RatioPosterior(model, Prior(sweep, {}, sampled=False), np.random.default_rng(seed))
        dependence = {pair: whole.dependence(*pair) for pair in model.interaction_p}

    correlated = correlated_pairs(sweep, model.units)
    warnings = episodes.warnings + sweep.warnings
    warnings += _design_warnings(sweep, belief, model.units, correlated, outcome)
    if estimator == "auto":
        estimator = _neural_estimator(sweep)
        if obstacle := _obstacle(sweep, bool(correlated) and not belief.sampled):
            estimator = "ratio"
            warnings.append(f"Used the ratio estimator, not a neural one: {obstacle}.")
    neural = {}
    if estimator != "ratio":
        from jostle.analysis.sensitivity.neural import neural_marginals  # torch is slow to import.

        neural = neural_marginals(sweep, belief, seed)

    entries: list[Document] = [
        _curves(belief.axes[index], belief.marginal(index), marginals[index], neural.get(index))
        | {
            "importance": round(importance[index], 4),
            "matters": model.factor_p[index] <= LEVEL,
            "p_adjusted": _rounded(model.factor_p[index]),
            "units": model.units[index],
        }
        for index in sorted(shown, key=lambda index: -round(importance[index], 4))
    ]
    if disputed := [entry["name"] for entry in entries if entry.get("disagrees")]:
        warnings.append(
            f"{estimator.upper()} and the ratio model disagree on {listed(disputed)}. The ratio "
            "model is usually the closer; more episodes would settle it."
        )
    document = {
        "format": 1,
        "estimator": estimator,
        "prior": prior,
        "seed": seed,
        "observation": dict(episodes.observation),
        "given": given,
        "episodes": len(sweep.matches),
        "matching": int(sweep.matches.sum()),
        "skipped": {"no_outcome": episodes.skipped["no_outcome"], "no_factor": sweep.incomplete},
        "dropped": sweep.dropped,
        "warnings": warnings,
        "factors": entries,
        "interactions": [
            {
                "factors": [sweep.factors[index].name for index in pair],
                "importance": round(dependence[pair], 4),
                "matters": True,
                "p_adjusted": _rounded(model.interaction_p[pair]),
            }
            for pair in sorted(dependence, key=lambda pair: -dependence[pair])
            if dependence[pair] >= _NEGLIGIBLE
        ],
    }
    return {"format": 1, "summary": summarise(document)} | document


def _check_learnable(sweep: Sweep, prior: Prior, outcome: str, given: Mapping[str, str]) -> None:
    episodes, matching = len(sweep.matches), int(sweep.matches.sum())
    if matching in (0, episodes):
        raise JostleError(
            f"There is nothing to learn: {'all' if matching else 'none'} of the {episodes:,} "
            f"episodes ended in {outcome}. Vary the factors over ranges where the outcome changes."
        )
    if not sweep.matches[prior.inside].any():
        where = listed([f"{name}={value}" for name, value in given.items()])
        raise JostleError(
            f"There is nothing to learn: of {counted(int(prior.inside.sum()), 'episode')} with "
            f"{where}, none ended in {outcome}. Widen --given."
        )


def _neural_estimator(sweep: Sweep) -> str:
    return "npe" if all(factor.continuous for factor in sweep.factors) else "mnpe"


def _check_estimator(estimator: str, sweep: Sweep) -> None:
    if estimator in ("auto", "ratio"):
        return
    if not any(factor.continuous for factor in sweep.factors):
        raise JostleError(
            f"{estimator.upper()} needs a continuous factor, and every factor here is categorical "
            "or on a grid. Use the estimator ratio or auto."
        )
    if estimator != (fitting := _neural_estimator(sweep)):
        cause = "needs a" if estimator == "mnpe" else "can't fit a"
        raise JostleError(
            f"{estimator.upper()} {cause} factor that is categorical or on a grid. "
            f"Use the estimator {fitting} or auto."
        )
    if len(sweep.matches) < _FEW:
        raise JostleError(
            f"{estimator.upper()} needs at least {_FEW} episodes. Use the estimator ratio or auto."
        )
    if missing := _missing_library():
        raise JostleError(f"{estimator.upper()} can't run: {missing}. Or use the estimator ratio.")


def _missing_library() -> str | None:
    """The first library of the neural estimators that isn't installed, with how to get it."""
    for module in ("sbi", "torch"):
        if not find_spec(module):
            return f"{module} isn't installed. {INSTALL[module].removesuffix('.')}"
    return None


def _rarer(matches: Floats) -> int:
    return int(min(matches.sum(), len(matches) - matches.sum()))


def _obstacle(sweep: Sweep, extrapolates: bool) -> str | None:
    """The reason why a neural estimator would fail or mislead on this sweep, if there is one."""
    numbers = [factor for factor in sweep.factors if factor.continuous]
    if not numbers:
        return "every factor is categorical or on a grid"
    if _rarer(sweep.matches) < _FEW:
        return f"it needs {_FEW} episodes with the outcome and {_FEW} without"
    if coarse := [factor.name for factor in numbers if len(factor.distinct) < 2 * _FEW]:
        return f"there are too few distinct values of {listed(coarse)}"
    if extrapolates:
        return "it can't tell such correlated factors apart"
    return _missing_library()


def _design_warnings(
    sweep: Sweep,
    prior: Prior,
    units: list[int],
    correlated: dict[tuple[str, str], float],
    outcome: str,
) -> list[str]:
    warnings = []
    inside = sweep.matches[prior.inside]
    if min(inside.sum(), _rarer(sweep.matches)) < _FEW:
        warnings.append(
            f"{int(inside.sum()):,} of {counted(len(inside), 'episode')}"
            f"{'' if prior.inside.all() else ' within --given'} ended in {outcome}. With so rare "
            "an outcome, or so few exceptions, the curves are rough and only large effects show."
        )
    few = [f.name for f, n in zip(sweep.factors, units, strict=True) if n < min(_FEW, max(units))]
    if few or max(units) < min(_FEW, len(sweep.matches)):
        warnings.append(
            f"The episodes repeat fewer than {_FEW} draws of "
            f"{listed(few or [factor.name for factor in sweep.factors])}, so the test can find "
            "little there. More scenarios would help; more seeds of each would not."
        )
    if uneven := uneven_factors(sweep, units):
        effect = (
            "With --prior sampled, that shows in the posterior even without an effect."
            if prior.sampled
            else "The posterior corrects for that, but is less certain where episodes are few."
        )
        warnings.append(f"The sweep sampled {listed(uneven)} unevenly. {effect}")
    if correlated:
        worst = max(correlated, key=correlated.__getitem__)
        others = f" (as are {counted(len(correlated) - 1, 'more pair')})" * (len(correlated) > 1)
        warnings.append(
            f"{worst[0]} and {worst[1]} are so correlated{others} that {correlated[worst]:.0%} of "
            "their uniform prior was never sampled. The model extrapolates there, and may not tell "
            "their effects apart. Draw them independently."
        )
    return warnings


def _curves(axis: Axis, prior: Floats, ratio: Marginal, neural: Floats | None) -> Document:
    factor = axis.factor
    entry: Document = {"name": factor.name}
    if factor.continuous:
        grid = factor.unscaled(axis.grid)
        key, widths = "density", axis.uniform * np.ptp(grid)
        entry |= {"kind": "continuous", "grid": grid.tolist()}
    else:
        key, widths = "probability", np.ones(len(axis.grid))
        entry |= {"kind": "categorical", "choices": [factor.choices[int(i)] for i in axis.grid]}
        if factor.levels:
            entry["levels"] = [factor.levels[int(i)] for i in axis.grid]

    def heights(mass: Floats) -> list[float]:
        return [_rounded(height) for height in mass / widths]

    entry |= {
        key: heights(ratio.posterior if neural is None else neural),
        "prior": heights(prior),
        "ratio": heights(ratio.posterior),
        "band": [heights(ratio.low), heights(ratio.high)],
        "rate": ratio.rate.round(5).tolist(),
    }
    if neural is not None:
        entry["disagrees"] = total_variation(neural, ratio.posterior) > _DISAGREEMENT
    return entry


def _rounded(number: float) -> float:
    return float(f"{number:.8g}")
