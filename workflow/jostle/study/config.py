"""The keys of config.yaml."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)

from jostle.errors import options
from jostle.policies.checkpoints import KINDS
from jostle.scenes.backends import BACKEND_KEYS, BACKENDS, find_backend
from jostle.study.measures import (
    DEFAULT_MEASURES,
    Measure,
    MeasureName,
    Success,
    Threshold,
    check_measure,
)
from jostle.study.model import (
    Count,
    Model,
    Name,
    Names,
    Positive,
    Real,
    Reference,
    SeedCount,
    Value,
    reference,
)
from jostle.study.resources import JobResources

START_TIMEOUT_S = 3600
"""The default of `start_timeout_s`. A first start may download the weights."""
MOST_STEPS = 1_000_000
MOST_PIXELS_A_SIDE = 4096
MOST_HISTORY = 1000
SERVER_KEYS = ("version", "serve", "api_key_env", "chunk_size", "ignore_greeting")
PYTHON_KEYS = ("args", "path")
POLICY_KINDS = ("python", *KINDS, "openpi", "vla_eval")

# A sweep is taken out before the keys are checked: see families.py.
_COUNT_OR_SWEEP = {
    "anyOf": [
        {"type": "integer", "minimum": 1},
        {"type": "object", "required": ["sweep"]},
        {"type": "null"},
    ]
}

Side = Annotated[Count, Field(le=MOST_PIXELS_A_SIDE)]


def _backend(name: str) -> str:
    if ":" not in name and name not in BACKENDS:
        raise ValueError(f"there is no backend '{name}'. {options(name, BACKENDS)}")
    return name if name in BACKENDS else reference(name)


def _idle(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:  # It would list a fault for each alternative.
        raise ValueError("must be `zeros`, `first`, or a list of finite numbers") from None


def _numbers(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("must be a finite number, or one for each value of the action") from None


class Camera(Model):
    width: Side
    height: Side


class SceneConfig(Model):
    backend: Annotated[str, AfterValidator(_backend)]
    """A bundled backend, or `module:Class`."""
    tasks: Names = []
    """For a benchmark, all of its tasks by default."""
    max_steps: Annotated[Count, Field(le=MOST_STEPS)] | None = None
    """The step limit. By default, the task's own."""
    cameras: dict[str, Camera] = {}
    """The pictures that a policy may read."""
    options: dict[str, Value] = {}
    """For the simulator."""
    state: Literal["canonical", "robosuite"] = "canonical"
    """The rotation convention in `states`."""
    success: Success = None
    """Gymnasium's key in `info`, a threshold as `{measure: return, at_least: 1000}`, or `false`."""
    measures: dict[MeasureName, Measure] = {}
    """Numbers to record for each episode, beside the default ones."""
    milestones: Names = []
    """The stages of the task, in order: events, or keys of `info`. By default, the backend's."""
    success_at: Literal["first", "end"] = "first"
    """`end` is for tasks that hold or balance."""
    seed_option: Name | None = None
    """The constructor's argument that gets the seed, where `reset(seed=...)` is ignored."""
    idle_action: Annotated[Literal["zeros", "first"] | list[Real] | None, WrapValidator(_idle)] = (
        None
    )
    """What the robot gets until the policy's first action arrives: zeros, that one, or a list."""
    actuator_limits: dict[str, Positive] = {}
    """Gives an unlimited actuator a limit to scale."""
    instructions: Name | None = None
    """A file of wordings per task, for the language effects."""
    interpreter: Name | None = None
    """Another Python to simulate in."""
    conda: Name | None = None
    """An environment file, for `--sdm conda`."""
    files: Names = []
    """Files, folders or globs whose content is part of every episode's identity."""
    resources: JobResources = {}
    """Snakemake's resources for each job: `mem_mb`, `runtime`, `gpu`, `slurm_partition`, ..."""

    @model_validator(mode="after")
    def _backend_reads_its_keys(self) -> "SceneConfig":
        read = find_backend(self.backend).keys
        given = self.model_dump(include=set(BACKEND_KEYS), exclude_defaults=True)
        if self.runs_to_its_end:
            del given["success"]
        if read is not None and (unread := [key for key in given if key not in read]):
            raise ValueError(f"the backend '{self.backend}' doesn't read `{unread[0]}`. Remove it")
        return self

    @model_validator(mode="after")
    def _has_the_measure_that_judges(self) -> "SceneConfig":
        if isinstance(self.success, Threshold):
            check_measure(self.success.measure, self.measures)
        return self

    @property
    def runs_to_its_end(self) -> bool:
        """Whether success is judged from a measure or not at all, so that no step decides it."""
        return self.success is False or isinstance(self.success, Threshold)

    @property
    def ends_at_success(self) -> bool:
        return self.success_at == "first" and not self.runs_to_its_end


class PolicyConfig(Model):
    python: Reference | None = None
    """A class, as `module:Class`."""
    sb3: Name | None = None
    """An agent that Stable-Baselines3 or sb3-contrib saved."""
    onnx: Name | None = None
    """A network in ONNX's format."""
    lerobot: Name | None = None
    """A LeRobot policy: its folder, or `owner/name@COMMIT` on the hub."""
    args: dict[str, Value] = {}
    """The arguments of the class, or of the checkpoint's adapter. `{task}` stands for the task."""
    path: Name | None = None
    """A folder to import the module from."""
    interpreter: Name | None = None
    """Another Python, in which it gets a process of its own."""
    conda: Name | None = None
    """An environment file for that process, for `--sdm conda`."""
    openpi: Name | None = None
    """The URL of a server that speaks openpi's protocol."""
    vla_eval: Name | None = None
    """The URL of a server that speaks vla-eval's protocol."""
    version: Name | None = None
    """A label for a server's weights, which can't be hashed. Change it when they change."""
    serve: Name | None = None
    """A command that starts the server in each job. `{port}` is a free port, as in the URL."""
    preset: Name | None = None
    """A bundled mapping from the observation to the policy's keys."""
    inputs: dict[str, Value] = {}
    """The keys that the policy gets, and what goes into each."""
    keep_fields: bool = False
    """Whether it also gets the scene's other fields, under their own names."""
    history: Annotated[Count, Field(le=MOST_HISTORY)] | None = None
    """Gives each field a leading axis with this many of the last steps."""
    outputs: dict[
        Literal["scale", "offset"], Annotated[Real | list[Real], WrapValidator(_numbers)]
    ] = {}
    """The scene gets `scale` times the action, plus `offset`."""
    api_key_env: Name | None = None
    """The environment variable that holds the server's key."""
    replan: Annotated[Count | None, WithJsonSchema(_COUNT_OR_SWEEP)] = None
    """How many actions of each chunk are used. All by default. A sweep gives a policy each."""
    chunk_size: Count | None = None
    """How many actions a vla-eval server queues after each observation that it looks at."""
    ignore_greeting: Names = []
    """The entries of a server's greeting that are neither compared nor taken as requests."""
    files: Names = []
    """Files, folders or globs whose content is part of the identity. `{task}` works here."""
    on_error: Literal["retry", "fail"] = "retry"
    """With `fail`, the policy's exceptions and NaN actions count as failures."""
    scenes: Names | None = None
    """Where it runs. Everywhere by default."""
    workers: Count | None = None
    """At most how many of its episodes run at once."""
    resources: JobResources = {}
    """Snakemake's resources for each job. They override the scene's."""

    @property
    def url(self) -> str | None:
        return self.openpi or self.vla_eval

    @property
    def is_hosted(self) -> bool:
        """Whether it runs in a process of its own, and not in its scene's worker."""
        return bool(self.interpreter or self.conda)

    @property
    def kind(self) -> str:
        """The key that says what the policy is."""
        return next(key for key in POLICY_KINDS if getattr(self, key))

    @property
    def checkpoint(self) -> str | None:
        """The checkpoint's path, unless the policy is a class or a server."""
        return getattr(self, self.kind) if self.kind in KINDS else None

    @property
    def refused_keys(self) -> dict[str, str]:
        return KINDS[self.kind].refused_keys if self.checkpoint else {}

    @model_validator(mode="after")
    def _is_one_kind(self) -> "PolicyConfig":
        if sum(bool(getattr(self, key)) for key in POLICY_KINDS) != 1:
            *others, last = (f"`{key}`" for key in POLICY_KINDS)
            raise ValueError(f"give exactly one of {', '.join(others)} and {last}")
        if self.url and not self.version:
            raise ValueError(
                "a server needs a `version`: its weights can't be hashed, so this label tells "
                "its episodes from another checkpoint's"
            )
        kind, foreign = ("a server", PYTHON_KEYS) if self.url else (f"`{self.kind}`", SERVER_KEYS)
        for key in (*foreign, "path") if self.checkpoint else foreign:
            if getattr(self, key) and key != "version":
                raise ValueError(f"`{key}` doesn't go with {kind}. Remove it")
        for key in filter(self.__getattribute__, self.refused_keys):
            raise ValueError(f"`{key}` doesn't go with {kind}: {self.refused_keys[key]}")
        return self


def _margin(value: Any) -> Any:
    """Check the form that was meant, so that a fault isn't reported once for each form."""
    kind: Any = dict[Name, Positive] if isinstance(value, dict) else Positive
    return value if value is None else TypeAdapter(kind).validate_python(value)


class CompareOptions(Model):
    measures: Names = []
    """The measures that gate. By default success, or the return where there is none."""
    margin: Annotated[Positive | dict[Name, Positive] | None, BeforeValidator(_margin)] = None
    """Pass only if the drop is shown to be smaller than this: a number, or one for each measure."""
    unit: Literal["auto", "scenario", "seed"] = "auto"
    """What counts as independent. `auto` tests on seeds where a row has under 10 scenarios."""
    sequential: bool = False
    """Stay valid when you add seeds and look again."""

    @property
    def named(self) -> list[str]:
        """The measures that are named, as gates or by their margins."""
        margins = self.margin if isinstance(self.margin, dict) else {}
        return list(dict.fromkeys([*self.measures, *margins]))

    @model_validator(mode="after")
    def _each_margin_has_its_measure(self) -> "CompareOptions":
        if isinstance(self.margin, float) and len(self.named) > 1:
            example = ", ".join(f"{name}: X" for name in self.named)
            raise ValueError(f"several measures gate, so write `margin: {{{example}}}`")
        if self.measures and (idle := [name for name in self.named if name not in self.measures]):
            raise ValueError(f"'{idle[0]}' has a margin, so add it to `measures`")
        return self


class SensitivityOptions(Model):
    estimator: Literal["auto", "mnpe", "npe", "ratio"] = "auto"
    """`mnpe` and `npe` are neural, and `ratio` is quick. `auto` goes by the data."""
    sets: Names | None = None
    """The sets to fit. By default, all but suites."""


class Config(Model):
    scenarios: Annotated[Names, Field(min_length=1)] = ["scenarios.yaml"]
    """A path, or a list of paths."""
    scenes: Annotated[dict[str, SceneConfig], Field(min_length=1)]
    """The scenes, by name."""
    policies: Annotated[dict[str, PolicyConfig], Field(min_length=1)]
    """The policies, by name."""
    baseline: Name | None = None
    """The policy that the others are compared with. Required with two or more."""
    seeds: SeedCount = 10
    """Seeds 0 to this minus 1, or `{up_to: N}` to stop early. A scenario set may give its own."""
    episode_timeout_s: Positive = 1800
    """An episode that takes longer is an error."""
    start_timeout_s: Positive = START_TIMEOUT_S
    """How long a scene, a policy or the server of `serve` may take to start."""
    shard_episodes: Count | None = None
    """Episodes to a job. By default, as many as keep every core busy."""
    recheck: bool = True
    """Whether a run that simulates plays an episode of each policy again, as a check."""
    ignore_files: Names = []
    """Patterns of files that policies or scenes read, and that no result depends on."""
    compare: CompareOptions = CompareOptions()
    """What the gate asks."""
    sensitivity: SensitivityOptions = SensitivityOptions()
    """Which sets get a sensitivity analysis, and how."""

    @property
    def measures(self) -> dict[str, dict[str, Any]]:
        """The `better` and the `range` of each measure that episodes.parquet has a column for."""
        own = (each for keys in self.scenes.values() for each in keys.measures.items())
        return DEFAULT_MEASURES | {name: measure.about for name, measure in own}
