"""Checksums for Numba's cache files. It would run damaged machine code without noticing.

A file is *sealed* by a SHA-256 at its end, past the point where Numba stops reading.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evo.jit.internals import cache_folder

_SEAL_BYTES = hashlib.sha256().digest_size


@contextlib.contextmanager
def verified(function: Any) -> Iterator[None]:
    """Around a cached compile: removes the function's damaged files before it, and seals its new ones after it."""
    folder, pattern = cache_folder(function), f"*.{function.__qualname__}-*.nb[ic]"
    for path, _ in _unsealed(folder, pattern):
        path.unlink(missing_ok=True)
    yield
    for path, data in _unsealed(folder, pattern):
        temporary = path.with_name(f"{path.name}.{os.getpid()}.tmp")
        try:
            temporary.write_bytes(data + hashlib.sha256(data).digest())
            temporary.replace(path)
        except OSError:  # It is then compiled again next time.
            temporary.unlink(missing_ok=True)


def _unsealed(folder: Path, pattern: str) -> Iterator[tuple[Path, bytes]]:
    for path in sorted(folder.glob(pattern)):
        with contextlib.suppress(FileNotFoundError):  # Another process may be at the same files.
            data = path.read_bytes()
            if hashlib.sha256(data[:-_SEAL_BYTES]).digest() != data[-_SEAL_BYTES:]:
                yield path, data
