"""Lets one process render with both simulators, which only tests do."""

import ctypes
import sys
from pathlib import Path

# It must come first: MuJoCo's EGL loads system libraries that are too old for lavapipe.
for library in Path(sys.prefix, "lavapipe", "lib").glob("libvulkan_lvp.so"):
    ctypes.CDLL(str(library))
