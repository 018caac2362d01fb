"""Writing files so that a crash leaves either the old file or the new one."""

import contextlib
import errno
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from evo.store.layout import owning_run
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
    """Return what `action` returns, trying again while another program holds its file."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that is a run's own file, one of `inputs`, or read-only. Call it before the work."""
    with writing(path):
        target = real_path(path)
        if run := owning_run(target) or owning_run(Path(os.path.abspath(path))):  # noqa: PTH100  (keeps links)
            raise UserError(f"'{path}' belongs to the run '{run}', and only training writes there. Pick another name.")
        if path.exists():
            if not path.is_file():
                kind = "folder" if path.is_dir() else "device or pipe"
                raise UserError(f"'{path}' is a {kind}; give the name of a file.")
            if any(given.exists() and path.samefile(given) for given in inputs):
                raise UserError(f"'{path}' is an input of this command, and would be overwritten. Pick another name.")
            if is_read_only(path):
                raise UserError(f"'{path}' is read-only. Make it writable, or pick another name.")
        folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"Cannot write '{path}': '{folder}' is not a folder that you may write to.")


def is_read_only(path: Path) -> bool:
    """Whether the file is protected from writing. `os.access` alone would let root through."""
    return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def real_path(path: Path) -> Path:
    if (target := Path(os.path.realpath(path))).is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
    return target


def replace_file(path: Path, data: bytes) -> None:
    """Put a whole new file at `path`. It checks nothing and follows no link, so outputs go through `Output`."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = temporary_path(path)
        try:
            temporary.unlink(missing_ok=True)  # A crash may have left one, or it may be a link.
            with temporary.open("xb") as file:
                file.write(data)
                file.flush()
                _sync(file.fileno())
            with contextlib.suppress(OSError):  # There is no old file, or the disk keeps no permissions.
                shutil.copymode(path, temporary)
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
        _sync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make renames survive a power cut. Windows cannot open a folder, and some network disks cannot sync one."""
    if os.name == "nt":
        return
    with writing(folder):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync leaves the data in the drive's cache.
        import fcntl

        with contextlib.suppress(OSError):  # Some network disks know fsync only.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
