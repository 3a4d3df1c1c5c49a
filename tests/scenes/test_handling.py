"""The rules for milestones and mishaps, on contacts that are written by hand."""

import pytest

from jostle.scenes.handling import PICKING, Contacts, Goal, HandlingWatch, Objective, Touch
from support.watching import story

PINCH = [Touch(0, 0, (0, 1, 0)), Touch(0, 1, (0, -1, 0))]
POKE = [Touch(0, 0, (0, 0, -1)), Touch(0, 1, (0, 0, -1))]
CLAP = [Touch(0, 0, (0, 1, 0)), Touch(1, 1, (0, -1, 0))]
HOOK = [Touch(0, 0, (0, 0, 1))]
# A letter for each step: the touches, whether the cup rests on something, and its height.
STEPS = {
    ".": ({}, True, 0),
    "p": ({"cup": POKE}, True, 0),
    "c": ({"cup": CLAP}, True, 0),
    "g": ({"cup": PINCH}, True, 0),
    "j": ({"cup": PINCH}, False, 0.002),
    "L": ({"cup": PINCH}, False, 0.1),
    "H": ({"cup": HOOK}, False, 0.1),
    "b": ({"cup": PINCH}, False, -0.3),
    "f": ({}, False, 0.05),
    "_": ({}, True, -0.8),
    "w": ({"jug": PINCH}, True, 0),
    "l": ({"lid": PINCH}, True, 0),
    "n": ({}, True, 0),  # Near the goal.
    "*": ({}, True, 0),  # At the goal.
}


class Scripted(HandlingWatch):
    clearance = 0.005

    def __init__(self, script, **changes):
        goal = Goal("placed", lambda: self.step == "*", "cup", lambda: self.step == "n")
        settings = {"in_the_way": ["lid"], "table_height": 0} | changes
        super().__init__(Objective(["cup"], [*PICKING, "placed"], [goal], **settings), hands=2)
        for step in script:
            self.step = step
            self.after_step()

    def contacts(self):
        touches, rests, _ = STEPS[self.step]
        return Contacts(touches, {"cup"} if rests else set(), 0)

    def height(self, target):
        return STEPS[self.step][2]

    def is_within_reach(self, target):
        return False


@pytest.mark.parametrize(
    ("script", "reached", "mishap"),
    [
        ("...", 0, None),
        (".pp", 1, None),
        (".cc", 1, None),
        (".gg..", 2, None),
        (".gjj..", 2, None),
        (".H..", 1, None),
        (".HH", 3, None),
        (".gLfL", 3, None),
        (".gLggg", 3, None),
        (".gLbb", 3, None),
        (".gLff", 3, "dropped"),
        (".gL..gL", 3, "dropped"),
        (".gL..gLnn..", 3, None),
        (".gLff*", 4, None),
        (".gLnn*gL..", 4, "dropped"),
        (".gLff_", 3, "knocked off"),
        (".w.w.", 0, None),
        (".ww.p", 1, "wrong object"),
        (".ww.g", 2, None),
        (".ll", 0, None),
    ],
)
def test_an_episode_is_told_by_its_contacts(script, reached, mishap):
    assert story(Scripted(script)) == ([*PICKING, "placed"][:reached], mishap)


def test_no_mishap_is_told_where_the_tasks_object_is_unknown():
    assert Scripted(".gLff_", is_known=False).mishap() is None
