"""An agent that Stable-Baselines3 loads, and asks as its `evaluate_policy` does."""

import math
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from jostle.errors import JostleError, describe, options
from jostle.policies.checkpoints.adapter import (
    Adapter,
    MisfitError,
    Needs,
    Offer,
    check_keywords,
    existing_file,
)
from jostle.policies.checkpoints.sb3 import beside, pickles
from jostle.policies.checkpoints.sb3.feed import Feed, Fields
from jostle.policies.checkpoints.sb3.saved import STATES, Saved, parts_of, shape_of

FOR_ACTING = ("policy_class", "policy_kwargs", "observation_space", "action_space")
FOR_TRAINING = {
    **dict.fromkeys(("seed", "replay_buffer_class", "rollout_buffer_class")),
    **{"learning_rate": 0.0, "clip_range": 0.0, "target_entropy": 0.0, "train_freq": 1},
    **{"replay_buffer_kwargs": {}, "rollout_buffer_kwargs": {}, "optimize_memory_usage": False},
    **{"buffer_size": 1, "n_envs": 1, "n_steps": 1},
}
"""In place of what only training needs: old functions don't load, and buffers are large."""
MOST_FRAMES, MOST_STEPS = 1000, 1_000_000


class Agent:
    """All that is known of an agent before its library loads it."""

    def __init__(
        self,
        folder: Path,
        path: str,
        algorithm: str | None = None,
        deterministic: bool = True,
        normalize: str | bool = True,
        frame_stack: int | None = None,
        time_feature: int | None = None,
        ignore_zoo: Sequence[str] = (),
    ) -> None:
        self.saved = Saved(existing_file(folder, path))
        self.algorithm = self.saved.algorithm(algorithm)
        self.deterministic = deterministic
        _check_values(deterministic, normalize, frame_stack, time_feature, ignore_zoo)
        self.zoo = zoo = beside.Zoo(self.saved.path)
        zoo.check_environment(ignore_zoo)
        self.frames = frame_stack or int(zoo.settings.get("frame_stack", 1)) or 1
        self.time_limit = time_feature
        self.counts_time = "env_wrapper" in zoo.settings and "env_wrapper" not in ignore_zoo
        self.statistics = None
        if isinstance(normalize, str):
            self.statistics = existing_file(folder, normalize)
        elif normalize:
            self.statistics = beside.find_statistics(self.saved, zoo)

    def read_statistics(self, read: Any) -> Any:
        """Its VecNormalize, as `read` unpickles it, or None if none changes observations."""
        if not self.statistics:
            return None
        try:
            found = read(self.statistics.read_bytes())
            shapes = {n: shape_of(part) for n, part in parts_of(found.observation_space).items()}
            is_used = found.norm_obs
        except Exception as error:
            raise JostleError(
                f"can't read VecNormalize's statistics from '{self.statistics.name}' "
                f"({describe(error)}). Copy or save them again."
            ) from error
        sizes = {name: math.prod(shape) for name, shape in shapes.items()}
        own = parts_of(self.saved.space("observation_space"))
        if is_used and not any(
            sizes == {name: math.prod(shape_of(part)) / frames for name, part in own.items()}
            for frames in (1, self.frames)
        ):
            raise JostleError(
                f"'{self.statistics.name}' has statistics for {shapes}, which isn't what "
                f"'{self.saved.path.name}' takes. Name its own with `args: {{normalize: PATH}}`, "
                "or give its `frame_stack`."
            )
        return found if is_used else None

    def feed(self, statistics: Any, normalise: Callable[[Fields], Fields] = dict) -> Feed:
        space = self.saved.space("observation_space")
        return Feed(space, self.frames, self.time_limit, statistics, normalise)


class Sb3Adapter(Adapter):
    def __init__(self, path: str, **args: Any) -> None:
        self.agent = agent = Agent(Path(), path, **args)
        self.model = _load(agent)
        self.statistics = agent.read_statistics(pickles.load)
        self.is_dict = hasattr(self.model.observation_space, "spaces")
        self.reset(0)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.suffix.lower() == ".zip"

    @classmethod
    def check_args(cls, args: Mapping[str, Any]) -> None:
        check_keywords(args, Agent, positional=2)

    @classmethod
    def needs(cls, folder: Path, path: str, args: Mapping[str, Any]) -> Needs:
        agent = Agent(folder, path, **args)
        agent.read_statistics(pickles.look)
        files = {"agent": agent.saved.path, **agent.zoo.files}
        files |= {"statistics": agent.statistics} if agent.statistics else {}
        library = agent.algorithm.partition(":")[0].replace("_", "-")
        return Needs(files, tuple(dict.fromkeys(["stable-baselines3", library])))

    @classmethod
    def check_fit(cls, folder: Path, path: str, args: Mapping[str, Any], offer: Offer) -> None:
        agent = Agent(folder, path, **args)
        if agent.counts_time and not agent.time_limit:
            raise MisfitError(
                "the Zoo trained it with a TimeFeatureWrapper. Give it the environment's step "
                f"limit, as in `args: {{time_feature: {offer.max_steps}}}`."
            )
        agent.feed(agent.read_statistics(pickles.look))(offer.observation)
        _check_actions(agent.saved.space("action_space"), offer)

    @classmethod
    def args_for(cls, path: Path, offer: Offer) -> dict[str, Any]:
        wrapper = beside.Zoo(path).settings.get("env_wrapper")
        return {"time_feature": offer.max_steps} if wrapper == beside.TIME_FEATURE else {}

    def reset(self, seed: int) -> None:
        self.feed = self.agent.feed(self.statistics, self._normalised)
        self.memory = None
        self.model.action_space.seed(seed)  # DQN explores with it.

    def act(self, observation: Mapping[str, Any]) -> Any:
        fields = self.feed(observation)
        action, self.memory = self.model.predict(
            fields if self.is_dict else fields[STATES],
            self.memory,
            deterministic=self.agent.deterministic,
        )
        return np.ravel(action)

    def _normalised(self, fields: Fields) -> Fields:
        if not self.statistics:
            return fields
        if self.is_dict:
            return dict(self.statistics.normalize_obs(fields))
        return {STATES: self.statistics.normalize_obs(fields[STATES])}


def _load(agent: Agent) -> Any:
    saved, (module, name) = agent.saved, agent.algorithm.split(":")
    pickled = {
        key: pickles.load(saved.pickle(key)) if key in FOR_ACTING else None
        for key in filter(saved.is_pickled, saved.data)
    }
    algorithm = getattr(import_module(module), name)
    return algorithm.load(saved.path, device="cpu", custom_objects=pickled | FOR_TRAINING)


def _check_actions(space: Any, offer: Offer) -> None:
    offer.check_action_size(math.prod(shape_of(space)))
    is_continuous = np.dtype(space.dtype).kind == "f"
    reach = float(np.min(space.high - space.low)) / 2 if is_continuous else 0
    if offer.action_reach is None or math.isclose(reach, offer.action_reach, rel_tol=1e-5):
        return
    if reach and offer.action_reach:
        raise MisfitError(
            f"its actions span {2 * reach:g}, and the scene's span {2 * offer.action_reach:g}. Was "
            "it trained on another environment? If its actions were rescaled, say how with "
            "`outputs: {scale: X, offset: Y}`. If they weren't, write `outputs: {scale: 1}`."
        )
    own, other = ("continuous", "discrete") if reach else ("discrete", "continuous")
    raise MisfitError(
        f"its actions are {own}, and the scene's {other}. Was it trained on another environment?"
    )


def _check_values(
    deterministic: Any, normalize: Any, frame_stack: Any, time_feature: Any, ignore_zoo: Any
) -> None:
    if not isinstance(deterministic, bool):
        raise JostleError("`deterministic` must be true or false.")
    if not isinstance(normalize, bool | str):
        raise JostleError("`normalize` must be the path of VecNormalize's statistics, or false.")
    counts = {"frame_stack": (frame_stack, MOST_FRAMES), "time_feature": (time_feature, MOST_STEPS)}
    for name, (value, most) in counts.items():
        if value is not None and not (type(value) is int and 1 <= value <= most):
            raise JostleError(f"`{name}` must be a whole number from 1 to {most:,}.")
    known = beside.CHANGE_THE_ENVIRONMENT
    if not (isinstance(ignore_zoo, list | tuple) and all(key in known for key in ignore_zoo)):
        raise JostleError(f"`ignore_zoo` must be a list of the Zoo's keys. {options('', known)}")
