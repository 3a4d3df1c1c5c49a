"""report.html."""

import html
from pathlib import Path

from jostle.files import read_json, replacing


def write_report(run: Path) -> None:
    summary = html.escape(read_json(run / "compare.json")["summary"])
    with replacing(run / "report.html") as draft:
        draft.write_text(f"<!doctype html><title>Jostle</title><p>{summary}", encoding="utf-8")
