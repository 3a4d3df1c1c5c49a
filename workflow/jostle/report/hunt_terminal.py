"""hunt.json in plain text."""

from jostle.report.hunt_words import Entry, hunt_notes
from jostle.report.terminal import say

MOST_UNCONFIRMED = 3


def print_hunts(document: Entry) -> None:
    for hunt in document["hunts"]:
        say(hunt["summary"])
        confirmed = [each for each in hunt["weaknesses"] if each["confirmed"]]
        for number, weakness in enumerate(confirmed, start=1):
            how = f" Mostly: {weakness['failure'].rstrip('.')}." if weakness["failure"] else ""
            say(f"{number:>3}. It {weakness['sentence']}{how}")
        others = [each for each in hunt["weaknesses"] if not each["confirmed"]]
        for weakness in others[:MOST_UNCONFIRMED]:
            say(f"  ?  It {weakness['sentence']}")
        if len(others) > MOST_UNCONFIRMED:
            say(f"  ?  hunt.json has {len(others) - MOST_UNCONFIRMED} more that are unconfirmed.")
        for note in hunt_notes(hunt):
            say(f"  {note}")
        say()
