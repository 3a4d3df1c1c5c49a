"""SAPIEN itself, imported quietly."""

import warnings

with warnings.catch_warnings():
    # It warns that it will use its own Vulkan loader, which works, and about an NVIDIA driver's
    # files, which `vulkan.open_renderer` reports only if they turn out to matter.
    warnings.filterwarnings("ignore", "Failed to find", UserWarning)
    import sapien
    from sapien import physx, render

__all__ = ["physx", "render", "sapien"]
