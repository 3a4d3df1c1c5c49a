"""Made-up sweeps for the tests of the sensitivity analysis."""

import json

import numpy as np
from scipy.special import expit

from jostle.analysis.sensitivity.analyse import analyse
from jostle.analysis.sensitivity.episodes import collect
from jostle.analysis.sensitivity.synthetic import as_rows, widths


def gate(values, at=0.5, width=0.05):
    return expit((values - at) / width)


def make_rows(draws, chance, seed=0):
    successes = np.random.default_rng([seed, 1]).random(len(chance)) < chance
    return [row for _, row in as_rows(draws, successes)]


def collected(rows, observation=None, filters=None):
    placed = ((f"line {number}", row) for number, row in enumerate(rows, start=1))
    return collect(placed, observation or {"success": 1}, filters)


def analysed(rows, estimator="ratio", **options):
    return analyse(collected(rows), estimator=estimator, **options)


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def entry(document, name):
    (factor,) = (factor for factor in document["factors"] if factor["name"] == name)
    return factor


def masses(factor, key=None):
    heights = factor[key] if key else factor.get("density") or factor["probability"]
    return heights * widths(factor)


def from_flat(factor):
    """The total variation between a factor's posterior and the uniform distribution."""
    return np.abs(masses(factor) - widths(factor) / widths(factor).sum()).sum() / 2


def threshold(factor):
    """Where a rising posterior reaches half of its height at the top of the range."""
    density = np.array(factor["density"])
    return factor["grid"][np.argmax(density > density[-20:].mean() / 2)]


def flagged(document):
    return {factor["name"] for factor in document["factors"] if factor["matters"]}
