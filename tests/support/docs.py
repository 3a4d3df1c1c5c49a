"""The examples in the docs, so that tests can run them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def write_files(page, folder):
    """Write each Python or YAML block whose first line is a comment that names its file."""
    for block in blocks(page, "(?:python|yaml)"):
        if named := re.match(r"# (\S+\.(py|yaml))\n", block):
            (folder / named[1]).write_text(block, encoding="utf-8")
