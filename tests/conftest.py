"""Lets one process render with both simulators, which only tests do."""

import ctypes
import os
import sys
from pathlib import Path

# It must come first: MuJoCo's EGL loads system libraries that are too old for lavapipe.
for library in Path(sys.prefix, "lavapipe", "lib").glob("libvulkan_lvp.so"):
    ctypes.CDLL(str(library))

# Otherwise ffmpeg is started by a fork, for which such a process has reserved too much memory.
os.environ["IMAGEIO_FFMPEG_NO_PREVENT_SIGINT"] = "1"
