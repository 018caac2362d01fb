"""Checksums and pruning for Numba's cache. By itself, Numba runs damaged machine code and never deletes a file.

A file is *sealed* by a SHA-256 at its end, past the point where Numba stops reading.
"""

import contextlib
import hashlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from evo.jit.aliases import Template
from evo.jit.internals import cache_folder

UNUSED_SECONDS, MOST_BYTES = 30 * 24 * 3600, 200 * 2**20  # in one folder of the cache
_OURS = re.compile(r"_[0-9a-f]{20}-\d+\.py")  # a template's key, its line, and Python's version
_SEAL_BYTES = hashlib.sha256().digest_size


def _pattern(function: Template) -> str:
    return f"*.{function.__qualname__}-*.nb[ic]"


def is_cached(function: Template) -> bool:
    """Whether its files are there, and whoever wrote them has finished."""
    try:
        folder, pattern = cache_folder(function), _pattern(function)
    except RuntimeError:  # No folder is writable.
        return False
    return {path.suffix for path in folder.glob(pattern)} == {".nbi", ".nbc"} and not any(_unsealed(folder, pattern))


@contextlib.contextmanager
def verified(function: Template) -> Iterator[None]:
    """Around a cached compile: removes the function's damaged files before it, and seals its new ones after it."""
    folder, pattern = cache_folder(function), _pattern(function)
    for path in _unsealed(folder, pattern):
        path.unlink(missing_ok=True)
    yield
    _mark_as_used(folder, pattern)
    for path in _unsealed(folder, pattern):
        with contextlib.suppress(FileNotFoundError):
            write_sealed(path, path.read_bytes())


def read_sealed(path: Path) -> bytes | None:
    """Return what the file holds before its seal, or None if that does not match."""
    data = path.read_bytes()
    return data[:-_SEAL_BYTES] if hashlib.sha256(data[:-_SEAL_BYTES]).digest() == data[-_SEAL_BYTES:] else None


def write_sealed(path: Path, data: bytes) -> None:
    temporary = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        temporary.write_bytes(data + hashlib.sha256(data).digest())
        temporary.replace(path)
    except OSError:  # It is then compiled again next time.
        temporary.unlink(missing_ok=True)
    _prune(path.parent)


def _mark_as_used(folder: Path, pattern: str) -> None:
    for path in folder.glob(pattern):
        with contextlib.suppress(OSError):
            os.utime(path)


def _prune(folder: Path) -> None:
    """Remove the files that have not been used for long, and the least recently used ones beyond the size limit."""
    files = []
    for path in folder.glob("*.nb[ic]*"):
        if _OURS.search(path.name):
            with contextlib.suppress(OSError):
                files.append((path.stat(), path))
    kept = 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        kept += status.st_size
        if kept > MOST_BYTES or time.time() - status.st_mtime > UNUSED_SECONDS:
            with contextlib.suppress(OSError):
                path.unlink()


def _unsealed(folder: Path, pattern: str) -> Iterator[Path]:
    for path in sorted(folder.glob(pattern)):
        with contextlib.suppress(FileNotFoundError):  # Another process may be at the same files.
            if read_sealed(path) is None:
                yield path
