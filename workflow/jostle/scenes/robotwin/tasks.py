"""The tasks of RoboTwin 2.0, and the files of a checkout that define one."""

from pathlib import Path
from typing import Any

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


def source_files(folder: Path, options: dict[str, Any], task: str) -> list[Path]:
    """A task's class, the code that all tasks share, and the configs. `folder` is the study's."""
    root = folder / Path(str(options.get("root"))).expanduser()
    config = str(options.get("task_config", "demo_clean"))
    paths = [
        root / "envs" / f"{task}.py",
        *sorted([*root.glob("envs/_*.py"), *root.glob("envs/*/**/*.py")]),
        *sorted(root.glob("task_config/_*.yml")),
        root / "task_config" / f"{config.removesuffix('.yml')}.yml",
        folder / Path(config).expanduser(),
    ]
    return [path for path in paths if path.is_file()]
