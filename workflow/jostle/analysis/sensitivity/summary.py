"""The summary of a sensitivity analysis, in plain sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jostle.analysis.phrases import listed
from jostle.analysis.sensitivity.episodes import outcome_field

_MOST_DESCRIBED = 4


def outcome_name(observation: Mapping[str, int]) -> str:
    """The outcome in words: 'success', 'return>=1000' or 'success=1 and dropped=0'."""
    if list(observation) == ["success"]:
        return "success" if observation["success"] else "failure"
    return " and ".join(
        f"{name}={value}" if outcome_field(name) == name else "not " * (not value) + name
        for name, value in observation.items()
    )


def summarise(document: Mapping[str, Any]) -> str:
    outcome = outcome_name(document["observation"])
    flagged = [factor for factor in document["factors"] if factor["matters"]]
    others = [factor["name"] for factor in document["factors"] if not factor["matters"]]
    sentences = [
        f"{document['matching']:,} of {document['episodes']:,} episodes ended in {outcome}."
    ]
    if flagged:
        given = listed([f"{name}={value}" for name, value in document["given"].items()])
        effects = [_effect(factor) for factor in flagged[:_MOST_DESCRIBED]]
        effects += [factor["name"] for factor in flagged[_MOST_DESCRIBED:]]
        opening = f"Given {given}, its" if given else "Its"
        sentences.append(f"{opening} chance depends on {listed(effects, most=10)}.")
    for interaction in document["interactions"]:
        sentences.append("The effect of {} depends on {}.".format(*interaction["factors"]))
    if others:
        idle = listed(others, most=5)
        sentences.append(
            f"These episodes show no clear effect of {idle}, which doesn't rule one out."
        )
    return " ".join(sentences)


def _effect(factor: Mapping[str, Any]) -> str:
    """A factor's worst and best region in words: 'light (4% below 800, 85% above 4000)'."""
    rates = np.array(factor["rate"])
    if factor["kind"] == "continuous":
        # Fifths of the range, since the model's single highest point is partly noise.
        ends = np.linspace(factor["grid"][0], factor["grid"][-1], 6)
        rates = np.array([part.mean() for part in np.array_split(rates, 5)])
        digits = 1 - int(np.floor(np.log10(ends[1] - ends[0])))
        names = [f"{round(end, digits) + 0.0:.12g}" for end in ends]
        places = [f"between {names[i]} and {names[i + 1]}" for i in range(5)]
        places[0], places[-1] = f"below {names[1]}", f"above {names[4]}"
    else:
        places = [f"{'at' if 'levels' in factor else 'with'} {name}" for name in factor["choices"]]
    worst, best = int(rates.argmin()), int(rates.argmax())
    if rates[best] - rates[worst] <= 0.05 * rates[best]:
        return f"{factor['name']} (little on average)"
    decimals = 1 if rates[best] < 0.1 or rates[worst] > 0.9 else 0
    return (
        f"{factor['name']} ({rates[worst]:.{decimals}%} {places[worst]}, "
        f"{rates[best]:.{decimals}%} {places[best]})"
    )
