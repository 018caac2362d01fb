"""Every write goes through here, so that a crash leaves either the old file or the new one."""

import contextlib
import os
from pathlib import Path

from sims.errors import UserError


class WriteError(UserError):
    """The disk is full, or the folder is read-only."""

    def __init__(self, path: Path, error: OSError):
        super().__init__(f"Cannot write '{path}': {error.strerror or error}.")


def write_atomically(path: Path, data: bytes) -> None:
    temporary = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise WriteError(path, error) from error


def write_at(path: Path, offset: int, data: bytes) -> None:
    """Keep the first `offset` bytes of a log, and put `data` after them."""
    try:
        with path.open("ab") as file:
            file.truncate(offset)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise WriteError(path, error) from error


def sync_folder(folder: Path) -> None:
    """Make renames survive a power cut. Windows cannot open a folder, and journals renames by itself."""
    if os.name == "nt":
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise WriteError(folder, error) from error


def check_writable(path: Path) -> None:
    """Refuse an output file before the work that would fill it."""
    if path.is_dir():
        raise UserError(f"'{path}' is a folder; give the name of a file.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"Cannot write '{path}': '{folder}' is not a folder that you may write to.")
