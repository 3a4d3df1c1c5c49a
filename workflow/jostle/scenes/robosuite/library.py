"""robosuite, imported without its warnings, and with a message if it lacks a system library."""

import logging

from jostle.errors import JostleError
from jostle.scenes.mujoco.gl import INSTALL_GL

__all__ = ["robosuite"]

# It warns of optional extras and a private macro file, none of which matter here.
logging.getLogger("robosuite_logs").addFilter(lambda record: record.levelno >= logging.ERROR)
try:
    import robosuite
except ImportError as error:
    if ".so" not in str(error):
        raise
    raise JostleError(f"robosuite can't be imported ({error}). {INSTALL_GL}") from error
