"""The keys of scenarios.yaml."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from jostle.study.model import Count, Model, Name, Names, Positive, Real, SeedCount, Value, Whole

PARAM_FORMS = (
    {"value"},
    {"choices"},
    {"range", "steps"},
    {"range", "samples"},
)
NORMAL_KEYS = {"distribution", "mean", "std"}
LAST_STEP = 10**9
"""A receipt holds a step in 32 bits."""
LAST_STREAM = 2**32 - 1
"""NumPy would read a larger number as two words of the seed."""
FEWEST_HUNT_EPISODES = 40
"""With fewer, a hunt couldn't find and confirm even one weakness."""
MOST_HUNT_EPISODES = 20_000
MOST_TOGETHER = 5


class Param(Model):
    value: Value = None
    """A constant."""
    choices: Annotated[list[Value], Field(min_length=1)] = []
    """A scenario for each."""
    range: tuple[Real, Real] = (0, 0)
    """With `steps`, a grid that includes both ends. With `samples`, the bounds of the draws."""
    steps: Count | None = None
    """How many points the grid has."""
    samples: Count | None = None
    """How many values are drawn."""
    distribution: Literal["uniform", "normal"] = "uniform"
    """Of the draws: `uniform` or `normal`."""
    mean: Real | None = None
    """Of a normal distribution. By default the middle of the range."""
    std: Positive | None = None
    """Of a normal distribution, before it is cut to the range."""

    @model_validator(mode="before")
    @classmethod
    def _is_no_bare_value(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("write {value: ...} for a constant, or {choices: [...]} for several")
        return given

    @model_validator(mode="after")
    def _has_one_form(self) -> "Param":
        given = self.model_fields_set
        if (given - NORMAL_KEYS if self.samples else given) not in PARAM_FORMS or (
            "range" in given and not (self.steps or self.samples)
        ):
            raise ValueError("a param is {value}, {choices}, {range, steps} or {range, samples}")
        if self.distribution == "normal" and self.std is None:
            raise ValueError("a normal distribution needs `std`")
        if self.distribution == "uniform" and given & {"mean", "std"}:
            raise ValueError("`mean` and `std` need `distribution: normal`")
        if max(map(abs, self.range)) > 1e100:
            raise ValueError("the ends of `range` must be within ±1e100")
        if self.samples and self.range[0] >= self.range[1]:
            raise ValueError("`range` must go from low to high")
        return self


class Declaration(Model):
    """A perturbation as it is written, with its sweeps."""

    type: Name
    """An effect: see `jostle effects`. Or your own, as `module:Class`."""
    target: Names = []
    """What it acts on: see `jostle probe`. A list counts as one perturbation."""
    args: dict[str, Any] = {}
    """Each is a value, or {sweep}, {uniform}, {choice} or {search}."""
    at_step: Any = 0
    """When it fires. Step 0 is the first action."""
    when: Name | None = None
    """An event to fire on, in place of `at_step`."""
    until_step: Annotated[Whole, Field(le=LAST_STEP)] | None = None
    """The first step on which it is no longer in force."""
    for_steps: Annotated[Count, Field(le=LAST_STEP)] | None = None
    """How long it stays in force, in place of `until_step`."""
    probability: Any = 1
    """For a transform: the chance that it applies on each step."""
    stream: Annotated[Whole, Field(le=LAST_STREAM)] | None = None
    """The number of its random stream. By default, its place in the list, counted from 0."""


Severity = Annotated[Real, Field(ge=0, le=1)]


def _severity(value: Any) -> Any:
    """Check the form that was meant, so that a fault isn't reported once for each form."""
    form = dict[Name, Severity] if isinstance(value, dict) else Severity
    return TypeAdapter(form).validate_python(value)


class HuntOptions(Model):
    episodes: Annotated[Count, Field(ge=FEWEST_HUNT_EPISODES, le=MOST_HUNT_EPISODES)]
    """The most episodes for each policy and task."""
    together: Annotated[Count, Field(le=MOST_TOGETHER)] = 3
    """The most perturbations in one weakness."""
    against: Name | None = None
    """Another policy. Only what doesn't break that one is a weakness."""
    only: Names = []
    """The effects, groups of effects or targets to try. All by default."""
    skip: Names = []
    """The effects, groups of effects or targets to leave out."""


class ScenarioSet(Model):
    id: Name
    """The set's name, with which those of its conditions begin."""
    scene: Name
    """The scene that it runs on."""
    tasks: Annotated[Names, Field(min_length=1)] | None = None
    """By default, all of the scene's."""
    generator: Name = "linspace_grid"
    """Or random_sample, latin_hypercube, or your own as `module:function`."""
    generator_seed: Whole = 0
    """The seed of the generator's draws."""
    params: dict[str, Param] = {}
    """What sets one scenario apart from the next, by name."""
    seeds: SeedCount | None = None
    """By default, the study's."""
    perturbations: list[Declaration] = []
    """What is done in each of its episodes."""
    clean: bool = True
    """Whether each scenario is also run unperturbed."""
    suite: Name | None = None
    """A robustness suite, in place of `perturbations`: robotwin-plus."""
    branches: Names | None = None
    """Which of the suite's conditions to run. All by default."""
    severity: Annotated[Severity | dict[Name, Severity], BeforeValidator(_severity)] | None = None
    """The size of the suite's perturbations, from 0 to 1: one number, or one for each branch."""
    task_config: Name | None = None
    """One of RoboTwin's task config files, in place of `perturbations`."""
    hunt: HuntOptions | None = None
    """Look for weaknesses among `perturbations`, or else among all that the scene offers."""

    @model_validator(mode="after")
    def _suits_its_hunt(self) -> "ScenarioSet":
        if not self.hunt:
            if "hunt" in self.model_fields_set:
                raise ValueError("a hunt needs a budget, as in `hunt: {episodes: 500}`")
            return self
        for key in self.model_fields_set & {"suite", "task_config", "seeds", "clean"}:
            raise ValueError(f"a hunt chooses its own episodes, so it takes no `{key}`")
        if self.perturbations and (self.hunt.only or self.hunt.skip):
            raise ValueError("`only` and `skip` are for a hunt without `perturbations`")
        return self

    @model_validator(mode="after")
    def _is_one_kind(self) -> "ScenarioSet":
        if sum(map(bool, (self.perturbations, self.suite, self.task_config))) > 1:
            raise ValueError("give only one of `perturbations`, `suite` and `task_config`")
        if not self.suite and (self.branches is not None or self.severity is not None):
            raise ValueError("`branches` and `severity` need a `suite`")
        if not (self.clean or self.perturbations or self.suite or self.task_config):
            raise ValueError("with `clean: false` and no perturbation, there is nothing to run")
        if self.id == "clean" and (self.perturbations or self.task_config or self.hunt):
            raise ValueError("`clean` is the name of the unperturbed condition. Rename the set")
        return self


class Scenarios(Model):
    apiVersion: Any = None
    """Ignored. It lets Refractal's files load."""
    scenario_sets: Annotated[list[ScenarioSet], Field(min_length=1)]
