"""A user's Python class, or a checkpoint's adapter, as a policy."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from jostle.errors import JostleError, describe
from jostle.loading import load
from jostle.policies.checkpoints import KINDS
from jostle.policies.policy import Policy, PolicyError, PolicySettings
from jostle.policies.snapshot import Snapshot
from jostle.seeding import seed_global_generators


class PythonPolicy(Policy):
    """An instance of a user's class. Its `reset`, or else a snapshot, clears its memory."""

    def __init__(self, settings: PolicySettings, instance: Any) -> None:
        super().__init__(settings)
        if not callable(getattr(instance, "act", None)):
            raise JostleError(f"'{settings.python}' has no method `act(self, observation)`.")
        self.instance = instance
        self.snapshot = None if hasattr(instance, "reset") else Snapshot(instance)

    @classmethod
    def build(cls, settings: PolicySettings) -> "PythonPolicy":
        if settings.checkpoint:
            build: Any = partial(KINDS[str(settings.kind)], settings.checkpoint)
        else:
            build = load(str(settings.python))
        seed_global_generators(0)  # So that weights drawn here are the same in every worker.
        try:
            instance = build(**settings.args)
        except (Exception, SystemExit) as error:
            what = (
                f"build '{settings.python}'" if settings.python else f"load '{settings.checkpoint}'"
            )
            raise JostleError(f"Can't {what}: {describe(error)}") from error
        return cls(settings, instance)

    def begin(self, seed: int) -> None:
        if self.snapshot:
            self.snapshot.restore()
        else:
            _blaming_the_policy(self.instance.reset, seed)

    def act(self, observation: Mapping[str, Any]) -> Any:
        return _blaming_the_policy(self.instance.act, observation)


def _blaming_the_policy(method: Callable[[Any], Any], argument: Any) -> Any:
    try:
        return method(argument)
    except JostleError:
        raise
    except (Exception, SystemExit) as error:
        raise PolicyError(f"the policy raised {describe(error)}") from error
