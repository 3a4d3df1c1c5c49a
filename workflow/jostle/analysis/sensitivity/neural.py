"""The posterior from sbi's MNPE or NPE."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sbi.inference import MNPE, NPE
from sbi.neural_nets import MixedConfig, ZukoNSFConfig
from sbi.utils import BoxUniform
from scipy.special import expit, ndtr, ndtri
from scipy.stats import qmc
from torch.utils.data import RandomSampler

from jostle.analysis.sensitivity.factors import Floats, Sweep
from jostle.analysis.sensitivity.prior import Prior

_MOST_PER_OUTCOME = 4000
_POINTS = 2**15
_BATCH = 4096
_BLUR = 0.012
_EDGE = 0.02  # The density in the outermost ranks rests on a few episodes; it isn't evaluated.
_SIGNAL = 4.0  # The outcome enters as ± this, so that it is learned before the factors' noise.


class _NoTracker:
    """A tracker that logs nothing. sbi's default would write to ./sbi-logs/."""

    log_dir = None

    def log_metric(self, name: str, value: float, step: int | None = None) -> None:
        pass

    def flush(self) -> None:
        pass


def neural_marginals(sweep: Sweep, prior: Prior, seed: int) -> dict[int, Floats]:
    """The posterior mass on each free axis: by MNPE if any factor has choices, else by NPE."""
    with _contained(seed):
        network = _Network(sweep, np.random.default_rng(seed))
        if prior.sampled:
            points = network.sample(2 * _POINTS)
            points = points[prior.allows(points)]
            weights = np.ones(len(points))
        else:
            shares = qmc.Sobol(len(prior.axes), seed=seed).random(_POINTS)
            points = np.array([a.quantile(s) for a, s in zip(prior.axes, shares.T, strict=True)]).T
            weights = network.chance(points)
    return {
        index: axis.smoother(_BLUR) @ axis.histogram(points[:, index], weights)
        for index, axis in enumerate(prior.axes)
        if not axis.fixed
    }


@contextlib.contextmanager
def _contained(seed: int) -> Iterator[None]:
    """Run torch seeded and on one thread, which is repeatable, and fastest for a small network."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with (
            torch.random.fork_rng(devices=[]),
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stdout(sys.stderr),
        ):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


class _Network:
    """The density of the factors given the outcome, under the sweep's own sampling.

    A number is mapped to [0, 1] by its rank, and from there to a normal score. However it was
    sampled, a factor without effect is then the flow's base distribution, with nothing to learn.
    """

    def __init__(self, sweep: Sweep, rng: np.random.Generator) -> None:
        factors = sweep.factors
        self._numbers = [index for index, factor in enumerate(factors) if factor.continuous]
        self._choices = [index for index, factor in enumerate(factors) if not factor.continuous]
        self._sorted = np.sort(sweep.points[:, self._numbers], axis=0).T
        self._ranks = (np.arange(len(sweep.matches)) + 0.5) / len(sweep.matches)
        self._log_odds = np.log(sweep.matches.mean() / (1 - sweep.matches.mean()))

        # Ties get their ranks at random, since a flow can't put mass on one value.
        ties = (rng.random(len(sweep.matches)) for _ in self._numbers)
        order = [
            np.lexsort((noise, factors[index].values)).argsort()
            for index, noise in zip(self._numbers, ties, strict=True)
        ]
        theta = self._theta(self._ranks[np.array(order).T], sweep.points)
        x = torch.tensor(_SIGNAL * (2 * sweep.matches[:, None] - 1), dtype=torch.float32)
        # Built from all episodes: sbi would use its training split, which can lack a rare choice.
        estimator = _build(theta, x, [len(factors[index].choices) for index in self._choices])

        sides = (rng.permutation(np.flatnonzero(sweep.matches == side)) for side in (0, 1))
        kept = torch.tensor(np.concatenate([side[:_MOST_PER_OUTCOME] for side in sides]))
        self._estimator = _train(MNPE if self._choices else NPE, estimator, theta[kept], x[kept])

    def _theta(self, ranks: Floats, points: Floats) -> torch.Tensor:
        return torch.tensor(
            np.hstack([ndtri(ranks), points[:, self._choices]]), dtype=torch.float32
        )

    def chance(self, points: Floats) -> Floats:
        """The chance of a match, by Bayes' rule: the sweep's sampling cancels between outcomes."""
        ranks = [
            np.interp(points[:, index], values, self._ranks)
            for index, values in zip(self._numbers, self._sorted, strict=True)
        ]
        theta = self._theta(np.clip(np.array(ranks).T, _EDGE, 1 - _EDGE), points)
        log_odds = [
            self._log_density(batch, _SIGNAL) - self._log_density(batch, -_SIGNAL)
            for batch in torch.split(theta, _BATCH)
        ]
        return expit(np.concatenate(log_odds) + self._log_odds)

    def _log_density(self, theta: torch.Tensor, outcome: float) -> Floats:
        with torch.no_grad():
            density = self._estimator.log_prob(theta[None], torch.full((len(theta), 1), outcome))
        return np.asarray(density[0], dtype=float)

    def sample(self, count: int) -> Floats:
        """Draw the factors from their posterior, given that the episode matches."""
        match = torch.full((1, 1), _SIGNAL)
        with torch.no_grad():
            batches = [self._estimator.sample((_BATCH,), match) for _ in range(count // _BATCH)]
        theta = np.asarray(torch.cat(batches)[:, 0], dtype=float)
        points = np.empty_like(theta)
        points[:, self._choices] = theta[:, len(self._numbers) :]
        for column, (index, values) in enumerate(zip(self._numbers, self._sorted, strict=True)):
            points[:, index] = np.interp(ndtr(theta[:, column]), self._ranks, values)
        return points


def _build(theta: torch.Tensor, x: torch.Tensor, choices: list[int]) -> Any:
    """One autoregressive spline, which can draw any marginal, even that of a single factor."""
    flow = ZukoNSFConfig(
        z_score_input="none",
        hidden_features=max(24, 2 * theta.shape[1]),
        num_transforms=1,
        num_bins=8,
    )
    config = replace(flow, z_score_condition="none")
    if choices:
        config = MixedConfig(
            continuous=flow,
            num_categories_per_variable=torch.tensor(choices),
            z_score_condition="none",
            combined_embedding_net=torch.nn.Identity(),
            discrete_hidden_layers=1,
        )
    estimator = config.build(theta, x)
    # Start from the identity, so that short training leaves no random bumps.
    *_, weight, bias = (estimator.continuous_net if choices else estimator).parameters()
    torch.nn.init.zeros_(weight)
    torch.nn.init.zeros_(bias)
    return estimator


def _train(method: Any, estimator: Any, theta: torch.Tensor, x: torch.Tensor) -> Any:
    """Train the network on every episode, for a fixed number of epochs.

    Stopping on held-out episodes ends too soon: the joint density overfits while the marginals are
    still far too flat. On 200 episodes with a peak, that doubled their error.
    """
    epochs = round(5 * len(x) ** 0.25)
    trainer = method(
        prior=BoxUniform(theta.min(dim=0).values, theta.max(dim=0).values + 1e-3),
        density_estimator=lambda *_: estimator,
        tracker=_NoTracker(),
    )
    trainer.append_simulations(theta, x).train(
        learning_rate=0.01,
        stop_after_epochs=epochs + 1,
        max_num_epochs=epochs - 1,
        dataloader_kwargs={"sampler": RandomSampler(range(len(x))), "batch_size": len(x) // 4},
    )
    return estimator.eval()
