"""Files inside the page, so that it is whole wherever it is copied or mailed."""

import gzip
from base64 import b64encode
from pathlib import Path

from markupsafe import Markup

MOST_PLAIN_BYTES = 500_000
_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".mp4": "video/mp4"}


def embedded(path: Path) -> str:
    return _data_url(_MEDIA_TYPES[path.suffix], path.read_bytes())


def download_link(folder: Path, file: str | Path, text: str) -> Markup:
    """A link that saves a file, whose path is absolute or from `folder`. Large ones are gzipped."""
    name, content = Path(file).name, (folder / file).read_bytes()
    if len(content) > MOST_PLAIN_BYTES and not name.endswith(".pdf"):
        name, content = f"{name}.gz", gzip.compress(content, compresslevel=4, mtime=0)
    url = _data_url("application/octet-stream", content)
    return Markup('<a download="{}" href="{}">{}</a>').format(name, url, text)


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
