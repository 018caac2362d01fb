"""Every write goes through here, so that a crash leaves either the old file or the new one."""

import contextlib
import errno
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from sims.errors import UserError

Result = TypeVar("Result")

# Windows refuses to replace a file while a reader or a virus scanner has it open, and to open it meanwhile.
PATIENCE_SECONDS = 2.0 if os.name == "nt" else 0.0
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class WriteError(UserError):
    """The disk is full or failing, or the folder is read-only."""

    def __init__(self, path: Path, error: OSError):
        fix = " Free some space." if error.errno in _FULL else ""
        super().__init__(f"Cannot write '{path}': {error.strerror or error}.{fix}")
        if error.errno in (*_FULL, errno.EIO):
            self.status = 1  # no input of the user's is at fault


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(path, error) from error


def patiently(action: Callable[[], Result]) -> Result:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def write_atomically(path: Path, data: bytes) -> None:
    with writing(path):
        _check_replaceable(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = temporary_path(path)
        try:
            temporary.unlink(missing_ok=True)  # What a crash left, or a link that must not be followed.
            with temporary.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            patiently(lambda: temporary.replace(path))
        except BaseException:
            with contextlib.suppress(OSError):
                temporary.unlink()
            raise


def temporary_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.tmp")


def write_at(path: Path, offset: int, data: bytes) -> None:
    """Keep the first `offset` bytes of a log, and put `data` after them."""
    with writing(path), patiently(lambda: path.open("ab")) as file:
        file.truncate(offset)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make renames survive a power cut. Windows cannot open a folder, and some network disks cannot sync one."""
    if os.name == "nt":
        return
    with writing(folder):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)


def check_writable(path: Path) -> None:
    """Refuse an output file before the work that would fill it."""
    with writing(path):
        _check_replaceable(path)
        folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"Cannot write '{path}': '{folder}' is not a folder that you may write to.")


def _check_replaceable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise UserError(f"'{path}' is a {'folder' if path.is_dir() else 'device or pipe'}; give the name of a file.")
