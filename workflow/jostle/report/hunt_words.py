"""A hunt's findings in sentences, from their entries in hunt.json."""

from collections.abc import Iterator
from typing import Any

from jostle.analysis.phrases import listed
from jostle.errors import counted

Entry = dict[str, Any]


def weakness_sentence(weakness: Entry, against: str | None) -> str:
    """What a policy does under a weakness, to follow its name."""
    cause, crash = weakness["cause"], weakness["crash"]
    may, does = ("crash", "crashes on") if crash else ("fail", "fails")
    if not weakness["episodes"]:
        return f"may {may} with {cause}; no episodes were left to confirm that."
    parts = [f"{does} {_failures(weakness)} starts with {cause}"]
    if not weakness["confirmed"]:
        parts.append("that doesn't confirm it")
    elif len(members := weakness["perturbations"]) > 1 and weakness["without"]:
        worst = min(weakness["without"], key=lambda n: n["successes"] / max(n["episodes"], 1))
        most = "at most " * (worst["successes"] < worst["episodes"])
        which = "either" if len(members) == 2 else "any one"
        parts.append(f"without {which} of them it {does} {most}{_failures(worst)}")
    if weakness["other"] and weakness["other"]["episodes"]:
        parts.append(f"'{against}' {does} {_failures(weakness['other'])}")
    if weakness["confirmed"] and not weakness["sized"]:
        parts.append("less may do it, as the budget ran out")
    return f"{'; '.join(parts)}."


def _failures(count: Entry) -> str:
    return f"{count['episodes'] - count['successes']} of {count['episodes']}"


def hunt_summary(hunt: Entry) -> str:
    """The hunt's result in a sentence. Finding nothing doesn't show that there is nothing."""
    policy, clean = f"'{hunt['policy']}' on {hunt['task']}", hunt["clean"]
    if hunt["unfinished"]:
        played = counted(hunt["episodes"], "episode")
        return f"The hunt of {policy} was stopped by errors after {played}, so it is unfinished."
    if hunt["fails_when_clean"]:
        return (
            f"{policy} fails {_failures(clean)} starts with no perturbation, so a hunt has nothing "
            "to find. If it should do better, try `jostle diagnose`."
        )
    count = sum(each["confirmed"] for each in hunt["weaknesses"])
    found = counted(count, "weakness", "weaknesses") if count else "no weakness"
    own = f" that '{hunt['against']}' doesn't have" if hunt["against"] else ""
    axes, episodes = counted(hunt["axes"], "axis", "axes"), counted(hunt["episodes"], "episode")
    return (
        f"{policy}: {found} confirmed{own}, among {axes}, in {episodes}. With no perturbation it "
        f"solves {clean['successes']} of {clean['episodes']} starts."
    )


def hunt_notes(hunt: Entry) -> Iterator[str]:
    """What else a hunt learned, and what it couldn't."""
    for error in hunt["errors"]:
        episodes = counted(error["episodes"], "episode")
        yield f"{episodes} of '{error['policy']}' ended in an error: {error['reason']}"
    if hunt["fails_when_clean"] or hunt["unfinished"]:
        return
    if shared := [each["cause"] for each in hunt["shared"]]:
        more = f"; and {len(shared) - 3} more" if len(shared) > 3 else ""
        yield f"These break '{hunt['against']}' too: {'; '.join(shared[:3])}{more}."
    if passed := len(hunt["withstood"]):
        yield f"It passed the harsh end of {counted(passed, 'axis', 'axes')}.{_together(hunt)}"
    if unresolved := hunt["unresolved"]:
        yield f"The budget didn't settle {listed(unresolved)}. More episodes would go on from here."
    if left_out := len(hunt["left_out"]):
        yield f"{counted(left_out, 'axis', 'axes')} couldn't be tried: hunt.json says why."


def _together(hunt: Entry) -> str:
    if len(hunt["withstood"]) < 2 or not hunt["all_at_once_measured"]:
        return ""
    if hunt["all_at_once"] is None:
        return " All of those at once didn't halve its success."
    return (
        f" All of those at once halve its success beyond {hunt['all_at_once']:.0%} of their ranges."
    )
