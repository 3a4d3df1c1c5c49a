"""diagnosis.json in plain text."""

from jostle.analysis.diagnosis import GOOD
from jostle.analysis.phrases import listed
from jostle.errors import counted
from jostle.report.labels import Record
from jostle.report.terminal import say
from jostle.study.yaml_text import block


def print_diagnosis(found: Record) -> None:
    policy, before = found["policy"], _rate(found["before"])
    if found["repairs"]:
        say(
            f"'{policy}' is miswired. On fresh starts it succeeds in {before} as it is, and in "
            f"{_rate(found['after'])} with:"
        )
        for repair in found["repairs"]:
            say(f"  - {repair}")
        say("In config.yaml, write these keys over those that it has:")
        print("", *_lines(found), "", sep="\n")
    elif not found["tried"]:
        is_sound = found["before"]["successes"] >= GOOD * found["before"]["episodes"]
        why = "so there is nothing to repair" if is_sound else "and no repair could be tried"
        say(f"'{policy}' succeeds in {before}, {why}.")
    else:
        say(f"'{policy}' succeeds in {before}, and none of these repairs is shown to help:")
        _print_tried(found["tried"])
    if lead := found["unconfirmed"]:
        say(
            f"It did best with {listed(lead['repairs'])}, but {_rate(lead)} on fresh starts may be "
            "chance. To settle that, raise --episodes."
        )
    if 4 * found["still_advancing"] >= found["failures"] > 0:
        say(
            f"note: {found['still_advancing']} of {counted(found['failures'], 'failure')} were "
            "still making progress when the steps ran out. Check the scene's `max_steps`."
        )


def _rate(count: Record) -> str:
    return f"{count['successes']} of {count['episodes']}"


def _print_tried(tried: list[Record]) -> None:
    alone = [each for each in tried if len(each["repairs"]) == 1]
    for each in alone:
        result = "changed nothing" if each["changed_nothing"] else _rate(each)
        say(f"  - {each['repairs'][0]}: {result}")
    if others := len(tried) - len(alone):
        say(f"  - {counted(others, 'combination')} of them")


def _lines(found: Record) -> list[str]:
    lines = []
    for section, kind in (("scenes", "scene"), ("policies", "policy")):
        if keys := found[f"{kind}_keys"]:
            lines += block({section: {found[kind]: keys}}, depth=3 if kind == "policy" else 2)
    return lines
