"""A server's key. It is read from the environment where it is used, and goes nowhere else."""

import os
import re

from jostle.errors import JostleError


def read_key(variable: str | None) -> str | None:
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise JostleError(f"the variable {variable} isn't set. Export the server's key in it.")
    if not re.fullmatch(r"[ -~]+", key):
        raise JostleError(f"the key in {variable} must be one line of ASCII text.")
    return key


def without_key(text: str, key: str | None) -> str:
    """A server's text with the key blanked out, since it may quote the request."""
    return text.replace(key, "[API key]") if key else text
