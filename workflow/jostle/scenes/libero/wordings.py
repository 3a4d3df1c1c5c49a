"""Model-written wordings of the tasks of LIBERO's four standard suites.

Each description fits one thing alone in the scenes that use it: the bowl's can't be taken for the
ramekin's, nor the ketchup's for the tomato sauce's.
"""

from jostle.scenes.libero.suites import SUITES, instruction
from jostle.scenes.robosuite.wordings import GRAB, MOVE, task_wordings

SET = "(Set|Rest|Deposit|Position|Leave)"
STOW = "(Stow|Pack|Deposit|Load|Store)"
START = "(Switch on|Fire up|Start|Light|Power up)"
PULL_OUT = "(Pull out|Slide out|Draw out|Tug out|Extend)"
SHUT = "(shut it|push it shut)"

IS_ON = "(is on|rests on|sits on|has ended up on|is standing on)"
IS_IN = "(is in|rests in|sits in|has ended up in|is inside)"
ARE_IN = "(are in|rest in|sit in|have ended up in|are inside)"
IS_LIT = "(is on|is lit|is switched on|is heating|is no longer off)"

BOWL = "(vessel for eating cereal|vessel for serving soup|deep dish for noodles)"
PLATE = "(flat dish for serving dinner|flat dish for meals|flat piece of dinnerware)"
RAMEKIN = "(little pot for baking a souffle|small cup for baking custard)"
COOKIES = "(packet of sweet biscuits|carton of baked snacks)"
STOVE = "(appliance for heating pans|appliance for cooking|burner for boiling water)"
CABINET = "(furniture for storing things|chest for keeping things|storage unit)"
DRAWER = "(sliding compartment|sliding bin)"
BASKET = "(woven container for groceries|wicker thing for carrying shopping|picnic hamper)"
WINE = "(container of the drink made from grapes|thing that a sommelier uncorks)"
RACK = "(stand for storing bottles|frame that holds bottles|holder for a cellar's stock)"
MOKA = "(brewer for making coffee|stovetop espresso maker|device that brews coffee)"
MUG = "(cup for hot drinks|thing to drink tea from|vessel for sipping coffee)"
BOOK = "(thing to read|bound volume for reading|thing that a library lends)"
CADDY = "(desk organiser|holder for office supplies|thing that keeps a desk tidy)"
MICROWAVE = "(appliance for reheating leftovers|oven that warms food quickly|box that heats meals)"
GROCERIES = {
    "alphabet soup": "(can of broth with pasta letters|canned meal for spelling words)",
    "cream cheese": "(soft cheese for spreading on bagels|spread that cheesecake is made of)",
    "salad dressing": "(bottle for pouring over lettuce|condiment for leafy greens)",
    "bbq sauce": "(smoky condiment for grilled ribs|glaze for meat on the grill)",
    "ketchup": "(red condiment for dipping fries|bottle of red condiment for hot dogs)",
    "tomato sauce": "(can of red puree for spaghetti|canned red base for pizza)",
    "butter": "(churned fat for spreading on toast|block of dairy fat for baking)",
    "milk": "(white drink that goes on cereal|carton for whitening coffee)",
    "chocolate pudding": "(cocoa dessert that is eaten with a spoon|creamy cocoa dessert)",
    "orange juice": "(citrus drink for breakfast|drink that is squeezed from citrus fruit)",
}
BOWL_PLACES = {
    "between the plate and the ramekin": f"between the flat dish and the {RAMEKIN}",
    "next to the ramekin": f"beside the {RAMEKIN}",
    "from table center": "in the middle of the work surface",
    "on the cookie box": f"atop the {COOKIES}",
    "in the top drawer of the wooden cabinet": f"in the highest {DRAWER} of the {CABINET}",
    "on the ramekin": f"atop the {RAMEKIN}",
    "next to the cookie box": f"beside the {COOKIES}",
    "on the stove": f"atop the {STOVE}",
    "next to the plate": "beside the flat dish",
    "on the wooden cabinet": f"atop the wooden {CABINET}",
}
"""Where `libero_spatial`'s instructions say that the bowl starts, and the same in other words."""

SPATIAL = {
    f"pick up the black bowl {place} and place it on the plate": (
        f"{GRAB} the black {BOWL} {described}, and (set|rest|leave) it on the {PLATE}.",
        f"the black bowl that started {place.replace('from', 'at the')} {IS_ON} the plate",
    )
    for place, described in BOWL_PLACES.items()
}
OBJECT = {
    f"pick up the {name} and place it in the basket": (
        f"{GRAB} the {described} and (stow|pack|deposit) it in the {BASKET}.",
        f"the {name} {IS_IN} the basket",
    )
    for name, described in GROCERIES.items()
}
GOAL = {
    "open the middle drawer of the cabinet": (
        f"{PULL_OUT} the (central|centre) {DRAWER} of the {CABINET}.",
        "the cabinet's middle drawer (is open|stands open|is pulled out|is no longer shut"
        "|has slid out)",
    ),
    "put the bowl on the stove": (
        f"{SET} the {BOWL} (on|upon) the {STOVE}.",
        f"the bowl {IS_ON} the stove",
    ),
    "put the wine bottle on top of the cabinet": (
        f"{SET} the {WINE} (atop|on the roof of) the {CABINET}.",
        f"the wine bottle {IS_ON} top of the cabinet",
    ),
    "open the top drawer and put the bowl inside": (
        f"{PULL_OUT} the (highest|uppermost) {DRAWER} and (stow|deposit) the {BOWL} in it.",
        f"the bowl {IS_IN} the top drawer",
    ),
    "put the bowl on top of the cabinet": (
        f"{SET} the {BOWL} (atop|on the roof of) the {CABINET}.",
        f"the bowl {IS_ON} top of the cabinet",
    ),
    "push the plate to the front of the stove": (
        f"(Slide|Shove|Nudge|Scoot) the {PLATE} (to the spot|until it is) in front of the {STOVE}.",
        "the plate (lies|rests|sits|has ended up|is) in front of the stove",
    ),
    "put the cream cheese in the bowl": (
        f"{STOW} the {GROCERIES['cream cheese']} (in|inside) the {BOWL}.",
        f"the cream cheese {IS_IN} the bowl",
    ),
    "turn on the stove": (
        f"(Please|Now|Go ahead and|Reach over and) {START.lower()} the {STOVE}.",
        f"the stove {IS_LIT}",
    ),
    "put the bowl on the plate": (
        f"{SET} the {BOWL} (on|upon) the {PLATE}.",
        f"the bowl {IS_ON} the plate",
    ),
    "put the wine bottle on the rack": (
        f"{SET} the {WINE} (on|upon) the {RACK}.",
        "the wine bottle (is on|rests on|lies on|has ended up on|is held by) the rack",
    ),
}


def _both_in_the_basket(first: str, second: str) -> tuple[str, str]:
    return (
        f"{STOW} the {GROCERIES[first]} and the {GROCERIES[second]} in the {BASKET}.",
        f"both the {first} and the {second} {ARE_IN} the basket",
    )


LONG = {
    "put both the alphabet soup and the tomato sauce in the basket": _both_in_the_basket(
        "alphabet soup", "tomato sauce"
    ),
    "put both the cream cheese box and the butter in the basket": _both_in_the_basket(
        "cream cheese", "butter"
    ),
    "put both the alphabet soup and the cream cheese box in the basket": _both_in_the_basket(
        "alphabet soup", "cream cheese"
    ),
    "turn on the stove and put the moka pot on it": (
        f"{START} the {STOVE} and (set|stand) the {MOKA} on it.",
        f"the stove is lit and the moka pot {IS_ON} it",
    ),
    "put the black bowl in the bottom drawer of the cabinet and close it": (
        f"{STOW} the black {BOWL} in the lowest {DRAWER} of the {CABINET}, and {SHUT}.",
        f"the black bowl {IS_IN} the cabinet's bottom drawer, and that drawer is shut",
    ),
    "put the white mug on the left plate and put the yellow and white mug on the right plate": (
        f"{SET} the white {MUG} (on|upon) the left {PLATE}, and the yellow and white one on the "
        "right.",
        f"the white mug {IS_ON} the left plate, and the yellow and white mug is on the right one",
    ),
    "pick up the book and place it in the back compartment of the caddy": (
        f"{GRAB} the {BOOK} and (slot|stow) it in the rear section of the {CADDY}.",
        f"the book {IS_IN} the back compartment of the caddy",
    ),
    "put the white mug on the plate and put the chocolate pudding to the right of the plate": (
        f"{SET} the white {MUG} on the {PLATE}, and the {GROCERIES['chocolate pudding']} to the "
        "right of that.",
        f"the white mug {IS_ON} the plate, and the chocolate pudding is to the right of the plate",
    ),
    "put both moka pots on the stove": (
        f"{MOVE} (each|every) {MOKA} onto the {STOVE}.",
        "both moka pots (are on|rest on|sit on|have ended up on|stand on) the stove",
    ),
    "put the yellow and white mug in the microwave and close it": (
        f"{STOW} the yellow and white {MUG} in the {MICROWAVE}, and {SHUT}.",
        f"the yellow and white mug {IS_IN} the microwave, and its door is shut",
    ),
}

BY_SUITE = {
    "libero_spatial": SPATIAL,
    "libero_object": OBJECT,
    "libero_goal": GOAL,
    "libero_10": LONG,
}
WORDINGS = {
    task: task_wordings([order], outcome)
    for suite, written in BY_SUITE.items()
    for task in SUITES[suite]
    for order, outcome in [written[instruction(task)]]
}
