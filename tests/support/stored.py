"""Rows for the store, made up."""

import hashlib
from base64 import b64encode

from jostle.store.journal import Journal


def row(number, status="ok", attempt=0, success=True, **more):
    return {
        "episode": hashlib.sha256(str(number).encode()).hexdigest(),
        "seed": number,
        "status": status,
        "attempt": attempt,
        "success": None if status == "error" else success,
        "actions": b64encode(bytes([number % 256]) * 16).decode(),
        **more,
    }


def journal_of(results, rows):
    """As a killed job leaves it."""
    journal = Journal(results.journals)
    for each in rows:
        journal.append(each)
    journal.close()
    return journal.path


def flip(path, place, bits=1):
    content = bytearray(path.read_bytes())
    content[place % len(content)] ^= bits
    path.write_bytes(content)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
