"""Model-written wordings of robosuite's tasks, in the format of `scenes.wordings`."""

RAISE = "(Raise|Hoist|Elevate|Heave up|Take up|Hold up)"
GRAB = "(Grasp|Seize|Take hold of|Grip|Get hold of)"
MOVE = "(Transfer|Move|Shift|Carry|Bring)"
ENSURE = "(Make sure that|See to it that|You are done when|I will be happy once|Success means that)"
AFTERWARDS = "(In the end,|When you finish,|Afterwards,|Once you stop,|By the time I look,)"

TOY = (
    "(thing that children build towers with|piece that you would use as a die"
    "|toy that is made for stacking|item that could serve as a paperweight)"
)
NUT = "(part that goes on a bolt|fastener|piece that holds a screw tight|ring for fastening)"
PEG = "(post that is made for it|pin that holds it|rod that it belongs on)"
BIN = "(compartment where it is kept|place where it is stored|section that is meant for it)"
HAMMER = "(tool for driving nails|thing that a carpenter strikes with|tool for pounding)"


def task_wordings(orders: list[str], outcomes: str) -> dict[str, list[str]]:
    """A task's entry, from its reworded orders and a clause that says what must hold."""
    return {"reword": orders, "goal": [f"{ENSURE} {outcomes}.", f"{AFTERWARDS} {outcomes}."]}


def _nut(shape: str) -> dict[str, list[str]]:
    return task_wordings(
        [f"(Slide|Fit|Slip|Lower|Thread) the {shape} {NUT} onto the {PEG}."],
        f"the {shape} nut (sits on|is around|rests on|encircles|is down on) its peg",
    )


def _sorting(name: str, purpose: str) -> dict[str, list[str]]:
    return task_wordings(
        [f"{MOVE} the {purpose} (into|over to) the {BIN}."],
        f"the {name} (is in|lies in|sits in|has ended up in|rests inside) its bin",
    )


WORDINGS = {
    "Door": task_wordings(
        [
            "(Unlatch and swing|Unfasten and pull|Release and draw|Undo and swing) "
            "(back|wide|aside|out) the (thing that shuts off a room|panel that guards an entrance"
            "|barrier that people knock on|panel that keeps draughts out)."
        ],
        "the door (stands open|is no longer shut|is ajar|has swung open|is out of its frame)",
    ),
    "Lift": task_wordings(
        [
            f"{RAISE} the (red|small|little red) {TOY}.",
            f"{GRAB} the {TOY} and (raise it|hoist it|bring it upwards|take it off the surface).",
        ],
        "the (cube|red cube|small cube) (is in the air|is off the table|hangs above the table"
        "|no longer touches the table|is held up in your gripper)",
    ),
    "NutAssembly": task_wordings(
        [f"(Slide|Fit|Slip|Lower|Thread) each {NUT} onto the {PEG}."],
        "each nut (sits on|is around|rests on|encircles|is down on) the peg of its own shape",
    ),
    "NutAssemblyRound": _nut("round"),
    "NutAssemblySingle": _nut(""),
    "NutAssemblySquare": _nut("square"),
    "PickPlace": task_wordings(
        [f"{MOVE} each (thing to eat or drink|breakfast item) (into|over to) the {BIN}."],
        "every object (is in|lies in|sits in|has ended up in|rests inside) its own bin",
    ),
    "PickPlaceBread": _sorting("bread", "(food that toast is made of|loaf for sandwiches)"),
    "PickPlaceCan": _sorting("can", "(container for a fizzy drink|thing to drink soda from)"),
    "PickPlaceCereal": _sorting("cereal", "(box of breakfast food|food that is eaten with milk)"),
    "PickPlaceMilk": _sorting("milk", "(drink that goes on cereal|carton for whitening coffee)"),
    "PickPlaceSingle": _sorting("object", "(thing to eat or drink|breakfast item)"),
    "Stack": task_wordings(
        [f"(Set|Pile|Rest|Balance|Perch) the red {TOY} (on|on top of|upon) the green one."],
        "the red cube (is on top of|rests on|sits upon|is carried by|stands on) the green one",
    ),
    "ToolHang": task_wordings(
        [
            "(Insert|Plant|Fit|Seat) the (thing for hanging things on|hanger) in the base that "
            "holds it up, then (suspend|dangle|sling) the (tool for tightening bolts"
            "|tool for turning nuts|mechanic's tool) from it."
        ],
        "the hook stands in its base and the wrench (hangs from|dangles from|is suspended on"
        "|is hooked over|swings from) it",
    ),
    "TwoArmHandover": task_wordings(
        [f"(Pass|Give|Transfer|Deliver|Relay) the {HAMMER} to the (other|second) (limb|gripper)."],
        "the hammer (is held by|is in the grip of|has passed to|hangs from|has gone over to) the "
        "other arm alone",
    ),
    "TwoArmLift": task_wordings(
        [
            f"{RAISE} the (vessel for cooking soup|thing to boil water in|container for stews) "
            "by (both of its grips|the two parts made for holding it|the grip on either side)."
        ],
        "the pot (is in the air|is off the table|hangs above the table|no longer touches the table"
        "|is held up), level, with a gripper on each handle",
    ),
    "TwoArmPegInHole": task_wordings(
        [
            "(Insert|Guide|Slide|Feed|Pass) the (rod for plugging gaps|pin for joining parts"
            "|dowel for fastening) (into|through) the (opening that is made for it"
            "|gap that receives it)."
        ],
        "the peg (passes through|sits in|is inside|runs through|sticks through) the hole",
    ),
    "TwoArmTransport": task_wordings(
        [
            "(Discard|Dispose of|Bin|Clear away) the thing that nobody needs, and "
            f"(convey|bring|deliver|ferry|relay) the {HAMMER} to the container meant for it."
        ],
        "the trash is in its bin and the hammer (is in|lies in|sits in|has ended up in"
        "|rests inside) the target bin",
    ),
    "Wipe": task_wordings(
        [
            "(Scrub|Rub|Mop|Sponge|Swab) the (marks|dirt|stains|mess) off the "
            "(surface that people eat at|furniture for working on|surface that things are put on)."
        ],
        "the table (is clean|is spotless|has no marks left|shows no dirt|is free of stains)",
    ),
}
