"""Every episode, packed for the page's script: about ten bytes each."""

import gzip
import json
from base64 import b64encode

import pyarrow as pa
import pyarrow.compute as pc

from jostle.report.labels import Record
from jostle.report.table import number

ID_LENGTH = 12
MOST_LISTED = 500_000
MOST_VALUES = 20_000
"""The most distinct params or draws to list. They barely compress, so with more, none are."""


def packed_episodes(episodes: pa.Table) -> str:
    """The episodes as gzipped JSON in base64. A text column is its distinct values, and indexes."""
    valid = pc.equal(episodes["status"], "ok")
    verdicts = pc.if_else(episodes["success"], "success", "failure").fill_null("finished")
    details = pc.coalesce(episodes["reason"].cast(pa.string()), _details(episodes))
    episodes = episodes.drop_columns("reason").append_column("reason", details)
    episodes = episodes.append_column("outcome", pc.if_else(valid, verdicts, episodes["status"]))
    if len(episodes) > MOST_LISTED:
        ranks = pc.index_in(
            episodes["outcome"], pa.array(["failure", "finished", "success"])
        ).fill_null(-1)
        episodes = episodes.take(pc.sort_indices(ranks)[:MOST_LISTED])
    ids = pc.utf8_slice_codeunits(episodes["episode"], 0, ID_LENGTH)
    content = {
        "ids": "".join(pc.utf8_rpad(ids, ID_LENGTH).to_pylist()),
        "idLength": ID_LENGTH,
        "replayable": replayable(episodes).cast(pa.int8()).to_pylist(),
        **{name: episodes[name].to_pylist() for name in ("seed", "steps")},
        **{n: _coded(episodes[n]) for n in ("policy", "task", "condition", "outcome", "reason")},
    }
    for name in ("params", "variations"):
        if pc.count_distinct(episodes[name]).as_py() <= MOST_VALUES:
            content[name] = _coded(episodes[name])
    text = json.dumps(content, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def replayable(episodes: pa.Table) -> pa.ChunkedArray:
    """Whether Jostle has each episode's actions. One that crashed its worker left none."""
    acted = pc.or_kleene(
        pc.not_equal(episodes["status"], "error"), pc.greater(episodes["steps"], 0)
    )
    return pc.and_(acted.fill_null(False), pc.not_equal(episodes["scenario"], ""))


def _details(episodes: pa.Table) -> pa.ChunkedArray:
    """How each episode failed or, if it has no success to tell, its return."""
    returns = pc.if_else(episodes["success"].is_null(), episodes["return"], None).to_pylist()
    texts = [None if value is None else f"return {number(value)}" for value in returns]
    return pc.coalesce(episodes["failure"], pa.array(texts, pa.string()))


def _coded(column: pa.ChunkedArray) -> Record:
    encoded = column.fill_null("").combine_chunks().dictionary_encode()
    return {"names": encoded.dictionary.to_pylist(), "codes": encoded.indices.to_numpy().tolist()}
