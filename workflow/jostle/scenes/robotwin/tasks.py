"""The tasks of RoboTwin 2.0, and what planning reads from a checkout about one."""

from pathlib import Path
from typing import Any

from jostle.errors import JostleError
from jostle.errors import options as list_options

TASKS = (
    "adjust_bottle",
    "beat_block_hammer",
    "blocks_ranking_rgb",
    "blocks_ranking_size",
    "click_alarmclock",
    "click_bell",
    "dump_bin_bigbin",
    "grab_roller",
    "handover_block",
    "handover_mic",
    "hanging_mug",
    "lift_pot",
    "move_can_pot",
    "move_pillbottle_pad",
    "move_playingcard_away",
    "move_stapler_pad",
    "open_laptop",
    "open_microwave",
    "pick_diverse_bottles",
    "pick_dual_bottles",
    "place_a2b_left",
    "place_a2b_right",
    "place_bread_basket",
    "place_bread_skillet",
    "place_burger_fries",
    "place_can_basket",
    "place_cans_plasticbox",
    "place_container_plate",
    "place_dual_shoes",
    "place_empty_cup",
    "place_fan",
    "place_mouse_pad",
    "place_object_basket",
    "place_object_scale",
    "place_object_stand",
    "place_phone_stand",
    "place_shoe",
    "press_stapler",
    "put_bottles_dustbin",
    "put_object_cabinet",
    "rotate_qrcode",
    "scan_object",
    "shake_bottle",
    "shake_bottle_horizontally",
    "stack_blocks_three",
    "stack_blocks_two",
    "stack_bowls_three",
    "stack_bowls_two",
    "stamp_seal",
    "turn_switch",
)
INSTRUCTION_TYPES = ("seen", "unseen")
PLUS_KINDS = ("r1_distraction", "r2_commonsense", "r3_reasoning")
LANGUAGE_MODES = {
    "r1": PLUS_KINDS[:1],
    "r2": PLUS_KINDS[1:2],
    "r3": PLUS_KINDS[2:],
    "r1r2r3": PLUS_KINDS,
    "language_plus": PLUS_KINDS,
}
"""The kinds of sentence that each of RoboTwin-Plus's language modes draws from."""


def config_folder(root: Path) -> Path:
    """The folder of a checkout's task configs, which later versions moved into `env_cfg/`."""
    moved = root / "env_cfg/task_config"
    return moved if moved.is_dir() and not (root / "task_config").is_dir() else root / "task_config"


def source_files(folder: Path, options: dict[str, Any], task: str) -> list[Path]:
    """A task's class, the code that all tasks share, and the configs. `folder` is the study's."""
    root = _root(folder, options)
    paths = [
        root / "envs" / f"{task}.py",
        *sorted([*root.glob("envs/_*.py"), *root.glob("envs/*/**/*.py")]),
        *sorted(config_folder(root).glob("_*.yml")),
        *config_files(folder, options),
    ]
    return [path for path in paths if path.is_file()]


def config_files(folder: Path, options: dict[str, Any]) -> list[Path]:
    """The files that the option `task_config` can mean. The last one is used."""
    config = str(options.get("task_config", "demo_clean"))
    bundled = config_folder(_root(folder, options)) / f"{config.removesuffix('.yml')}.yml"
    return [path for path in (bundled, folder / Path(config).expanduser()) if path.is_file()]


def instruction_type(options: dict[str, Any], config: dict[str, Any]) -> str:
    """One of INSTRUCTION_TYPES or LANGUAGE_MODES, given a scene's options and its task config."""
    mode = (config.get("language") or {}).get("mode")
    asked = {
        "The option `instruction_type`": options.get("instruction_type"),
        "The task config's `language.mode`": None if mode == "seen" else mode,
        "The task config's `eval_instruction`": config.get("eval_instruction"),
        "The task config's `instruction_type`": config.get("instruction_type"),
    }
    for source, value in asked.items():
        if value:
            name, known = str(value).strip().lower(), [*INSTRUCTION_TYPES, *LANGUAGE_MODES]
            if name not in known:
                raise JostleError(f"{source} is '{value}'. {list_options(name, known)}")
            return name
    return "seen"


def clutter_drifts(task_file: Path, config: dict[str, Any]) -> bool:
    """Whether RoboTwin, left alone, would shift this task's clutter further on each reset."""
    is_cluttered = (config.get("domain_randomization") or {}).get("cluttered_table")
    return bool(is_cluttered) and b"table_xy_bias" in task_file.read_bytes()


def _root(folder: Path, options: dict[str, Any]) -> Path:
    return folder / Path(str(options.get("root"))).expanduser()
