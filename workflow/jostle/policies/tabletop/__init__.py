"""The reference policies for the `sapien` backend. Both run the same skills, and sense apart."""

from jostle.policies.tabletop.camera import CameraPolicy
from jostle.policies.tabletop.expert import Expert

__all__ = ["CameraPolicy", "Expert"]
