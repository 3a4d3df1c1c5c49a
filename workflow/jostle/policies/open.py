"""From a policy's settings to the policy."""

from pathlib import Path

from jostle.loading import prefer_folder
from jostle.policies.policy import Policy, PolicySettings
from jostle.policies.python import PythonPolicy


def open_policy(settings: PolicySettings) -> Policy:
    if settings.path:
        prefer_folder(Path(settings.path).expanduser().resolve())
    return PythonPolicy.build(settings)
