"""The error that users are meant to read, and the phrases that its messages share."""

import difflib
import sys
import traceback
from collections.abc import Callable, Iterable
from importlib.util import find_spec

MOST_NAMES_LISTED = 12
NO_ANSWER = 2
INTERRUPTED = 130

INSTALL = {
    "cv2": "Install OpenCV: pip install opencv-python-headless (opencv-python also needs libGL).",
    "mujoco": "Install MuJoCo: pip install mujoco.",
    "robosuite": (
        "It needs NumPy 1, and comes with Jostle's full install: pip install . in the checkout."
    ),
    "sbi": "Install it, with torch: pip install 'sbi>=0.28,<0.29'.",
    "snakemake_executor_plugin_slurm": (
        "Install it: pip install 'snakemake-executor-plugin-slurm>=2.6,<2.7'."
    ),
    "torch": "Install it: pip install torch.",
}
"""How to get each module that the light install leaves out."""


class JostleError(Exception):
    """Bad input, or no answer is possible. The message names the cause and the fix."""


def require(module: str) -> None:
    """Refuse if a module in INSTALL is missing, without importing it."""
    if not find_spec(module):
        raise JostleError(f"This needs {module}, which isn't installed. {INSTALL[module]}")


def options(name: str, known: Iterable[str]) -> str:
    """List the valid names for a message about `name`, and point at the nearest one."""
    names = sorted(known)
    if not names:
        return "There are none."
    nearest = difflib.get_close_matches(name, names, n=MOST_NAMES_LISTED, cutoff=0)
    listed = ", ".join(sorted(nearest))
    if len(names) > len(nearest):
        listed += f" and {len(names) - len(nearest)} more"
    close = difflib.get_close_matches(name, names, n=1, cutoff=0.5)
    return f"Choose from: {listed}." + (f" Did you mean '{close[0]}'?" if close else "")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, such as '1 episode' or '2,000 episodes'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def describe(error: BaseException) -> str:
    """An exception as one line of text. Unless it is Jostle's own, its type comes first."""
    text = " ".join(str(error).split())[:1000].encode(errors="replace").decode()
    if isinstance(error, JostleError):
        return text
    if isinstance(error, ImportError) and error.name in INSTALL:
        text += f". {INSTALL[error.name].removesuffix('.')}"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def exit_code(command: Callable[[], int]) -> int:
    """Run a command, and turn any exception into a message and an exit code."""
    try:
        return command()
    except (JostleError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return NO_ANSWER
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        # Python would exit with 1, which a release gate reads as a regression.
        traceback.print_exc()
        return NO_ANSWER
