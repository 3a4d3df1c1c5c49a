"""The rule gallery: one scene's videos for the report. A replay that fails costs only its video."""

import math
import shutil
import traceback
from contextlib import closing
from functools import cache
from operator import itemgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jostle.errors import describe
from jostle.files import read_json, replacing, write_json
from jostle.hashing import content_hash
from jostle.plan.plan import Plan
from jostle.report.labels import Record
from jostle.report.pairs import COLUMNS, worst_pairs
from jostle.report.video import Panel, outcome_text, write_video
from jostle.run.replay import Replay, Replayer, read_stored
from jostle.run.worker_process import scene_interpreter
from jostle.scenes.scene import PICTURE_PREFIX
from jostle.stages.work import GalleryOrder, read_order, works
from jostle.store.cache import read_entry, write_entry
from jostle.store.layout import FORMAT, Results
from jostle.store.rows import ID_LENGTH, Row
from jostle.store.runs import HUNT, read_keyed
from jostle.store.store import Store

REVISION = 1
"""Raise it when a video's look changes."""
# A picture takes a CPU over a tenth of a second, which is most of what the gallery costs.
STEPS_PER_PICTURE, FEWEST_PICTURES, MOST_PICTURES = 4, 20, 50
MOST_WEAKNESSES = 6
"""The most videos of weaknesses, for each scene."""
NO_VIEW = "The scene has no `cameras`, and no other view of it could be drawn."
_SIDES = ("clean_episode", "episode")
_FILES = (".mp4", ".jpg")


def main(output: Path) -> None:
    run = output.parents[1]
    results = Results(run.parents[1])
    (work,) = works(results)
    scene = read_order(work.order(output.stem), GalleryOrder).scene
    episodes = read_keyed(run / "episodes.parquet", [*COLUMNS, "hunted"])
    pairs = worst_pairs(episodes.filter(~pc.field("hunted")))
    pairs = [pair for pair in pairs if pair["scene"] == scene]
    examples = _weaknesses(run, episodes, scene)
    document: Record = {"format": FORMAT, "pairs": [], "weaknesses": []}
    if pairs or examples:
        plan = Plan.read(run / "plan.json")
        interpreter = scene_interpreter(plan.config.scenes[scene], work.settings.in_conda)
        with closing(Replayer(plan, scene, interpreter, work.settings.folder, None)) as replayer:
            keys = {pair[side] for pair in pairs + examples for side in _SIDES if pair[side]}
            rows = read_stored(Store(results), keys)
            gallery = _Gallery(replayer, rows, results, run)
            filmable = (pair for pair in pairs if replayer.pictures(rows[pair["episode"]]))
            document["pairs"] = list(map(gallery.entry, filmable))
            document["weaknesses"] = [
                gallery.entry(each) | {"episode": each["episode"][:ID_LENGTH]} for each in examples
            ]
    write_json(output, document)


def _weaknesses(run: Path, episodes: pa.Table, scene: str) -> list[Record]:
    """The store's keys for the examples of a scene's confirmed weaknesses, each hunt's in turn."""
    hunts = read_json(run / HUNT)["hunts"] if (run / HUNT).exists() else []
    rows = episodes.filter(pc.field("hunted")).select(["episode", "policy"]).to_pylist()
    keys = {(row["episode"][:ID_LENGTH], row["policy"]): row["episode"] for row in rows}
    ranked = [
        (place, keys[each["example"], policy], keys.get((each["clean_example"], policy)))
        for hunt in hunts
        for policy in [hunt["policy"]]
        for place, each in enumerate(hunt["weaknesses"])
        if hunt["scene"] == scene and each["confirmed"] and not each["crash"]
    ]
    first = sorted(ranked, key=itemgetter(0))[:MOST_WEAKNESSES]
    return [{"episode": key, "clean_episode": clean} for _, key, clean in first]


class _Gallery:
    def __init__(self, replayer: Replayer, rows: dict[str, Row], results: Results, run: Path):
        self.replayer, self.rows, self.results, self.run = replayer, rows, results, run
        self._replay = cache(self._replay_anew)  # Pairs may share their clean episode.

    def entry(self, pair: Record) -> Record:
        """A pair's video, or why it has none. The cache keeps a failure too, to spare a rerun."""
        sides = [self.rows[pair[side]] for side in _SIDES if pair[side]]
        field = self._picture(pair["episode"])
        camera = field.removeprefix(PICTURE_PREFIX)
        inputs = [[row["key"], row["trajectory_digest"]] for row in sides]
        # The video shows each side's outcome, which a threshold can change.
        inputs += [[self.replayer.success(row)] for row in sides if row["success"] is None]
        key = content_hash([inputs, camera, REVISION])
        record = self.results.cache / "videos" / f"{key}.json"
        files = [record.with_suffix(suffix) for suffix in _FILES]
        archived = [self.results.archived / "gallery" / file.name for file in files]
        entry = {"episode": pair["episode"], "camera": camera}
        entry |= dict.fromkeys(["video", "note", "parted_at"])
        if all(map(Path.exists, archived)):  # Its simulator may not be here.
            files = archived
        else:
            if not (cached := read_entry(record)):
                cached = {"failure": self._film(sides, field, *files)}
                write_entry(record, cached, [] if cached["failure"] else files)
            if cached["failure"]:
                return entry | dict(cached["failure"])
        for file in files:
            with replacing(self.run / "gallery" / file.name) as draft:
                shutil.copyfile(file, draft)
        return entry | {"video": files[0].name}

    def _picture(self, episode: str) -> str:
        """A picture that the perturbation acted on, or else the scene's first."""
        own = pc.field("episode") == episode[:ID_LENGTH]
        receipts = pq.read_table(self.run / "receipts.parquet", columns=["target"], filters=own)
        targets = ", ".join(filter(None, receipts["target"].to_pylist())).split(", ")
        names = {target.removeprefix(PICTURE_PREFIX) for target in targets}
        fields = self.replayer.pictures(self.rows[episode]) or [self.replayer.view]
        return min(fields, key=lambda field: field.removeprefix(PICTURE_PREFIX) not in names)

    def _film(self, sides: list[Row], field: str, video: Path, poster: Path) -> Record | None:
        """Returns why there is no video, if there is none."""
        steps = max(row["steps"] for row in sides)
        pictures = min(max(steps / STEPS_PER_PICTURE, FEWEST_PICTURES), MOST_PICTURES)
        every, panels = max(math.ceil(steps / pictures), 1), []
        try:
            for row in sides:
                replay = self._replay(row["key"], field, every)
                if replay.mismatch:
                    return {"note": f"{replay.mismatch}.", "parted_at": replay.parted_at}
                seen = replay.fields[field]
                outcome = outcome_text(self.replayer.success(row), row["steps"], is_error=False)
                panels.append(Panel(seen, replay.steps, replay.in_force, outcome))
            last_frame = write_video(video, panels, every)
            with replacing(poster) as draft:
                last_frame.save(draft, quality=85)
        except Exception as error:  # A user's effect can make a picture of any shape.
            traceback.print_exc()
            unasked = not self.replayer.pictures(sides[0])
            return {"note": NO_VIEW if unasked else describe(error)}
        return None

    def _replay_anew(self, episode: str, field: str, every: int) -> Replay:
        return self.replayer.replay(self.rows[episode], [field], every)
