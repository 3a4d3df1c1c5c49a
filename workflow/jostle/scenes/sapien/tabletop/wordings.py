"""Other ways to word the tabletop tasks. A language model wrote them."""

PURPOSES = {
    "brick": "(thing that walls are built of|piece that a mason lays|item that is set in mortar)",
    "can": "(container that keeps a drink fizzy|thing that soda comes in|tin that preserves food)",
    "sponge": "(thing that dishes are scrubbed with|item that soaks up spills|pad for washing up)",
}

_TAKE = "(Grab|Raise|Hoist|Fetch|Take hold of|Elevate|Get hold of|Collect)"
_BLOCK = "(toy that children stack|piece for building towers|thing that toddlers pile up)"
_MAT = "(disc that protects the table|thing that a drink rests on|round surface guard)"
_BATON = "(stick that relay runners carry|thing that a relay team passes on|rod used in a relay)"
_POT = "(vessel that soup is cooked in|thing that water is boiled in|container used for stews)"

WORDINGS = {
    "pick_object": {
        "reword": [
            f"{_TAKE} the {{purpose}}( and hold it up|, clear of the table| and keep it aloft).",
            "(Find|Locate|Single out) the {purpose}, and (raise|hoist|elevate) it.",
        ],
        "goal": [
            "The {target} (should|ought to|has to|needs to) (end up|finish|be) "
            "(in the air|off the table|aloft in a gripper|held above the table).",
            "(When you are done|In the end|Afterwards|By the finish), the {target} "
            "(no longer touches the table|hangs from a gripper|is up in your hand).",
        ],
    },
    "place_block": {
        "reword": [
            f"(Set|Lay|Rest|Deposit|Position|Stand) the {_BLOCK} (on|on top of) the {_MAT}."
        ],
        "goal": [
            "The block (should|ought to|has to|needs to) (end up|finish|be left) "
            "(on|resting on|on top of|sitting on) the mat.",
            "(When you are done|In the end|Afterwards|By the finish), the mat "
            "(has the block on it|carries the block|lies under the block).",
        ],
    },
    "hand_over": {
        "reword": [
            f"(Pass|Transfer|Move|Convey|Shift|Bring) the {_BATON} from (your left|the left) "
            "(hand|gripper) straight to (your right|the other one)."
        ],
        "goal": [
            "The baton (should|ought to|has to|needs to) (end up|finish|be) in the right "
            "(hand|gripper), (having come straight from|by way of) the left.",
            "(When you are done|In the end|Afterwards|By the finish), the right "
            "(hand|gripper|arm) (holds|has) the baton that the left one gave it.",
        ],
    },
    "lift_pot": {
        "reword": [
            f"(Raise|Hoist|Elevate|Heave up|Hold up|Take up) the {_POT} "
            "(two-handed|using both grippers|with one hand on each side|by both of its grips)."
        ],
        "goal": [
            "The pot (should|ought to|has to|needs to) (end up|finish|be) level and "
            "(in the air|off the table), (held by both hands|between the two grippers).",
            "(When you are done|In the end|Afterwards|By the finish), both (hands|grippers|arms) "
            "(hold|bear) the pot level above the table.",
        ],
    },
}
