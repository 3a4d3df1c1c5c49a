"""format_1/ was written by Jostle 0.1.0. Never write it again: every later version must read it."""

import json
import re
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest

from jostle.plan.plan import Plan
from jostle.store.layout import Results
from jostle.store.rows import SCHEMA
from jostle.store.store import Store

WRITTEN = Path(__file__).parent / "format_1"
OUTCOMES = {
    "52f63861": ("ok", True, 8, "f8369ef527ea2fcd"),
    "572b42d8": ("error", None, None, None),
    "b9fea155": ("ok", True, 8, "cfb26aab0a1c9950"),
    "ce00e1cd": ("ok", True, 11, "64dd20d84f95671d"),
    "cfaf2d0d": ("ok", True, 10, "e1218fc1650fd6c3"),
}


@pytest.mark.parametrize("sealed", [False, True])
def test_its_parquet_file_and_its_journal_open_whole(tmp_path, sealed):
    store = Store(Results(shutil.copytree(WRITTEN, tmp_path / "results")))
    if sealed:
        store.tidy()
    plan = Plan.read(WRITTEN / "plan.json")
    episodes = {episode.id: episode for episode in plan.fixed_episodes()}
    rows = {row["episode"][:8]: row for row in store.read(episodes).to_pylist()}
    assert not store.damage
    names = ("status", "success", "steps", "trajectory_digest")
    assert {id: tuple(map(row.get, names)) for id, row in rows.items()} == OUTCOMES

    for row in rows.values():
        episode = episodes[row["episode"]]
        scenario = episode.scenario
        assert (row["scenario"], row["base"]) == (scenario.id, scenario.base)
        assert json.loads(row["setup"]) == episode.setup.identity.stored
        assert json.loads(row["resolved"])["perturbations"] == [
            p.stored for p in scenario.perturbations
        ]
        if row["status"] == "ok":
            assert row["step_digests"] == walked(scenario.start(row["seed"]).seed, row["actions"])
    assert (rows["572b42d8"]["attempt"], "SIGSEGV" in rows["572b42d8"]["reason"]) == (1, True)
    (receipt,) = rows["ce00e1cd"]["receipts"]
    assert (receipt["type"], receipt["changed"], receipt["exposure"]) == (
        "drop_observation",
        3,
        3 / 11,
    )


def walked(seed, actions):
    """The toy scene's digests, worked out from the documented layout of the two binary columns."""
    position, digests = np.random.default_rng(seed).uniform(0.5, 1, 2), b""
    for action in np.frombuffer(actions, "<f8").reshape(-1, 2):
        position += 0.1 * np.clip(action, -1, 1)
        digests += zlib.crc32(position.tobytes()).to_bytes(4, "little")
    return digests


def test_the_docs_name_every_column():
    text = (Path(__file__).parents[2] / "docs" / "store.md").read_text(encoding="utf-8")
    assert set(SCHEMA.names) <= set(re.findall(r"`(\w+)`", text.partition("## Format")[2]))
