"""A scene's or a policy's `resources`, in the units that Snakemake hands to a cluster."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator

from jostle.errors import JostleError
from jostle.snakemake_internals import standard_resource

Resources = dict[str, int | str]

WHOLE_NUMBERS = {
    "runtime": "minutes, or a time such as 2h",
    "mem_mb": "megabytes",
    "mem": "a size such as 8GB",
    "gpu": "a number of GPUs. Name their kind in `gpu_model`",
    "cpus_per_task": "a number of cores",
}


def _standardised(given: Resources) -> Resources:
    """One name and unit for each, so that a policy's `mem: 8GB` overrides a scene's `mem_mb`."""
    standard: Resources = {}
    for name, value in given.items():
        if not name.isidentifier() or name.startswith("_"):
            raise ValueError(f"'{name}' can't name a resource. Use letters, digits and `_`")
        standard_name, parsed = standard_resource(name, value)
        if parsed is None or (name in WHOLE_NUMBERS and not str(parsed).isdecimal()):
            raise ValueError(f"`{name}: {value}` must be {WHOLE_NUMBERS.get(name, 'a number')}")
        if standard_name in standard:
            raise ValueError(f"`{name}` says what another key has said. Remove one")
        standard[standard_name] = int(parsed) if name in WHOLE_NUMBERS else parsed
    return standard


JobResources = Annotated[Resources, AfterValidator(_standardised)]


def of_one_job(scene: Resources, policies: Mapping[str, Resources], threads: int) -> Resources:
    """The resources of a job in which each thread holds each of these policies."""
    merged = {policy: scene | own for policy, own in policies.items()}
    combined: Resources = {}
    for name in dict.fromkeys(name for each in merged.values() for name in each):
        values = {policy: each[name] for policy, each in merged.items() if name in each}
        numbers = [value for value in values.values() if isinstance(value, int)]
        if len(numbers) == len(values):
            combined[name] = sum(numbers) * threads if name == "mem_mb" else max(numbers)
        elif len(distinct := set(values.values())) == 1:
            combined[name] = distinct.pop()
        else:
            asked = " and ".join(f"{value} for '{policy}'" for policy, value in values.items())
            raise JostleError(f"`{name}` is {asked}, but they run in one job. Make it the same.")
    return combined
