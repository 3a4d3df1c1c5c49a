"""The two reference policies for the `sapien` backend. They differ only in what they sense."""

from jostle.policies.tabletop.camera import CameraPolicy
from jostle.policies.tabletop.expert import Expert

__all__ = ["CameraPolicy", "Expert"]
