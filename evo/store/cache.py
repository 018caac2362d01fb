"""Short notes that evoduel keeps in the user's cache folder. If one is lost, a check is done again."""

import contextlib
import hashlib
import os
from pathlib import Path

import platformdirs


def recall(topic: str, key: str) -> str | None:
    try:
        return _path(topic, key).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None


def remember(topic: str, key: str, note: str) -> None:
    with contextlib.suppress(OSError):
        (path := _path(topic, key)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(note, encoding="utf-8")


def _path(topic: str, key: str) -> Path:
    return (
        platformdirs.user_cache_path("evoduel", appauthor=False) / topic / hashlib.sha256(os.fsencode(key)).hexdigest()
    )
