"""Opening the policy that some settings describe: a Python class, a checkpoint or a server."""

import sys
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from jostle.loading import prefer_folder
from jostle.policies import servers
from jostle.policies.policy import Policy, PolicySettings
from jostle.policies.python import PythonPolicy

if TYPE_CHECKING:
    from jostle.policies.servers.client import Client


def open_policy(settings: PolicySettings) -> Policy:
    if not (settings.python or settings.checkpoint):
        return open_client(settings)
    if settings.path:
        prefer_folder(Path(settings.path).expanduser().resolve())
    return PythonPolicy.build(settings)


def open_client(settings: PolicySettings) -> "Client":
    """The client of a policy server, not yet connected."""
    installed = {name: _version(name) for name in servers.LIBRARIES}
    servers.check_libraries(installed, sys.executable)

    from jostle.policies.servers.openpi import OpenpiClient
    from jostle.policies.servers.vla_eval import VlaEvalClient

    return OpenpiClient(settings) if settings.openpi else VlaEvalClient(settings)


def _version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
