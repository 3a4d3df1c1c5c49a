"""The pages of docs/reference/: the config's keys, the commands, and the public Python names."""

import argparse
import importlib
import inspect
import re

from jostle.cli.main import COMMANDS
from jostle.effects import Unit
from jostle.study import config, measures, scenarios
from jostle.study.yaml_text import flow

MODELS = {
    "config.yaml": config.Config,
    "A scene": config.SceneConfig,
    "A scene's measure": measures.Measure,
    "A threshold for success": measures.Threshold,
    "A policy": config.PolicyConfig,
    "compare": config.CompareOptions,
    "sensitivity": config.SensitivityOptions,
    "A scenario set": scenarios.ScenarioSet,
    "A set's param": scenarios.Param,
    "A perturbation": scenarios.Declaration,
    "hunt": scenarios.HuntOptions,
}
MODULES = {
    "jostle.api": "[From Python](../api.md)",
    "jostle.gymnasium": "[The wrapper](../training.md)",
    "jostle.effects": "[Writing an effect](../writing-an-effect.md)",
    "jostle.scenes": "[Bringing a simulator](../bringing-a-simulator.md)",
    "jostle.policies.lift": "[Reference policies](../simulators.md#reference-policies)",
    "jostle.policies.tabletop": "[SAPIEN](../sapien.md)",
}


def page(title: str, introduction: str, sections: list[str]) -> str:
    notice = "<!-- Written by scripts/write_references.py from the code. Edit that. -->"
    return "\n\n".join([f"{notice}\n# {title}", introduction, *sections]) + "\n"


def table(headings: list[str], rows: list[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |"

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def config_page() -> str:
    def row(name: str, field) -> list[str]:
        assert field.description, f"The key `{name}` needs a docstring."
        if field.is_required():
            return [f"`{name}`", "required", field.description]
        is_plain = (
            isinstance(field.default, bool | int | float | str | list) and field.default != []
        )
        return [f"`{name}`", f"`{flow(field.default)}`" if is_plain else "", field.description]

    sections = [
        f"## {title}\n\n"
        + table(["key", "default", "meaning"], [row(*each) for each in model.model_fields.items()])
        for title, model in MODELS.items()
    ]
    introduction = "Every key of a study's two files. [The study](../study.md) has examples."
    return page("Config", introduction, sections)


def commands_page() -> str:
    sections = []
    for name in COMMANDS:
        module, parser = importlib.import_module(f"jostle.cli.{name}"), argparse.ArgumentParser()
        module.add_arguments(parser)
        rows = []
        for action in parser._actions[1:]:
            choices = "|".join(map(str, action.choices or ()))
            value = "" if action.nargs == 0 else action.metavar or choices or action.dest.upper()
            spelling = " ".join(filter(None, [*action.option_strings[:1], value]))
            rows.append([f"`{spelling}`", (action.help or "") % vars(action)])
        flags = [table(["argument", "meaning"], rows)] if rows else []
        text = re.sub(r"((?:^ *jostle .*\n)+)", r"```text\n\1```\n", module.__doc__, flags=re.M)
        sections.append("\n\n".join([f"## jostle {name}", text.strip(), *flags]))
    rows = [[f"[`jostle {name}`](#jostle-{name})", text] for name, text in COMMANDS.items()]
    return page("Commands", table(["command", "does"], rows), sections)


def python_page() -> str:
    sections = []
    for name, manual in MODULES.items():
        module = importlib.import_module(name)
        rows = []
        for public in module.__all__:
            found, call = getattr(module, public), ""
            if inspect.isfunction(found):
                signature = inspect.signature(found)
                plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
                call = str(inspect.Signature(plain))
            # A dataclass without a docstring has its signature there.
            assert not (found.__doc__ or public).startswith(public), f"{public} needs a docstring."
            text = inspect.getdoc(found).split("\n\n")[0]
            if isinstance(found, Unit):
                text = "A `Unit`: " + re.sub("{.*}", "so much", found.words).replace(
                    "much s,", "many seconds,"
                )
            rows.append([f"`{public}{call}`", text])
        sections.append(f"## {name}\n\nSee {manual}.\n\n{table(['name', 'is'], rows)}")
    introduction = "The names that [later releases keep](../releases.md). All else is internal."
    return page("Python", introduction, sections)
