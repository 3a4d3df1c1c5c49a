"""A scene's or a policy's `resources`, in the units that Snakemake hands to a cluster."""

from typing import Annotated

from pydantic import AfterValidator

WHOLE_NUMBERS = {
    "runtime": "minutes, or a time such as 2h",
    "mem_mb": "megabytes",
    "mem": "a size such as 8GB",
    "gpu": "a number of GPUs. Name their kind in `gpu_model`",
    "cpus_per_task": "a number of cores",
}


def _standardised(given: dict[str, int | str]) -> dict[str, int | str]:
    """So that a policy's `mem: 8GB` overrides a scene's `mem_mb`, and `runtime` is a number."""
    from snakemake.resources import Resources

    standard: dict[str, int | str] = {}
    for name, value in given.items():
        if not name.isidentifier() or name.startswith("_"):
            raise ValueError(f"'{name}' can't name a resource. Use letters, digits and `_`")
        try:
            ((standard_name, parsed),) = Resources.from_mapping({name: value}).unwrapped_items()
        except Exception:  # Snakemake has several kinds, with no base in common.
            standard_name, parsed = name, None
        if parsed is None or (name in WHOLE_NUMBERS and not str(parsed).isdecimal()):
            raise ValueError(f"`{name}: {value}` must be {WHOLE_NUMBERS.get(name, 'a number')}")
        if standard_name in standard:
            raise ValueError(f"`{name}` says what another key has said. Remove one")
        standard[standard_name] = int(parsed) if name in WHOLE_NUMBERS else parsed
    return standard


JobResources = Annotated[dict[str, int | str], AfterValidator(_standardised)]
