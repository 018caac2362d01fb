"""What a match writes, such as a high score, goes to copies that only this match reads. The user's files stay."""

import functools
import io
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sims.errors import UserError

Function = Callable[..., Any]  # one of Python's, whose arguments are passed on as they come

_TEMPORARY = tempfile.gettempdir()  # Finding it writes a file, so that must happen before any match.
_OPEN = io.open
_WRITES = os.O_WRONLY | os.O_RDWR
_SCRATCH = "evoduel-match-"
_running = threading.local()


class PrivateFiles:
    """One match's view of the disk. `folder` gives the folder that its relative paths start from."""

    def __init__(self, folder: Callable[[], str]):
        self._folder, self._copies = folder, dict[str, str]()
        self._replaced: list[tuple[object, str, Function]] = []

    def open(self, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        return _OPEN(self.place(file, writes=mode.strip("rbt") != ""), mode, *args, **kwargs)

    def place(self, file: Any, writes: bool) -> Any:
        """Return the path to use for a file. One that is about to be changed is copied first."""
        if not isinstance(file, str | os.PathLike) or file in ("", ":memory:"):
            return file
        path = os.path.normpath(os.path.join(self._folder(), file))  # noqa: PTH118  (pathlib is slow)
        if writes and path not in self._copies:
            copy = Path(self._scratch.name, str(len(self._copies)))
            if Path(path).is_file():
                with _OPEN(path, "rb") as original, _OPEN(copy, "wb") as private:
                    private.write(original.read())
            self._copies[path] = str(copy)
        return self._copies.get(path, path)

    def enter(self) -> None:
        """Until `leave`, make libraries such as pathlib and sqlite3 see this view too, in this thread."""
        self.leave()
        _refuse_other_writes()
        _running.files = self
        for module, name, stand_in in _STAND_INS:
            if owner := sys.modules.get(module):
                self._replaced.append((owner, name, real := getattr(owner, name)))
                setattr(owner, name, functools.partial(_redirected, stand_in, real))

    def leave(self) -> None:
        _running.files = None
        while self._replaced:
            setattr(*self._replaced.pop())

    @functools.cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=_TEMPORARY)


@functools.cache
def _refuse_other_writes() -> None:
    """A library that has kept Python's own `open` gets past the stand-ins. It is stopped before it does any harm."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or getattr(_running, "files", None) is None:
            return
        file, _, flags = arguments
        if flags & _WRITES and isinstance(file, str) and _SCRATCH not in file and "__pycache__" not in file:
            raise UserError(f"it writes '{file}' through a library, and every match would. Write it with `open`")

    sys.addaudithook(hook)


def _redirected(stand_in: Function, real: Function, /, *args: Any, **kwargs: Any) -> Any:
    """A library may keep this function, and another thread may call it, so it asks whose call it is."""
    files = getattr(_running, "files", None)
    if files is None or not args or kwargs.get("dir_fd") is not None:
        return real(*args, **kwargs)
    return stand_in(files, real, *args, **kwargs)


def _open(files: PrivateFiles, _: Function, /, *args: Any, **kwargs: Any) -> Any:
    return files.open(*args, **kwargs)


def _open_descriptor(files: PrivateFiles, real: Function, file: Any, flags: int, *args: Any, **kwargs: Any) -> Any:
    return real(files.place(file, writes=bool(flags & _WRITES)), flags, *args, **kwargs)


def _read(files: PrivateFiles, real: Function, file: Any, *args: Any, **kwargs: Any) -> Any:
    return real(files.place(file, writes=False), *args, **kwargs)


def _change(files: PrivateFiles, real: Function, file: Any, *args: Any, **kwargs: Any) -> Any:
    return real(files.place(file, writes=True), *args, **kwargs)


def _move(files: PrivateFiles, real: Function, source: Any, target: Any) -> Any:
    return real(files.place(source, writes=True), files.place(target, writes=True))


def _remove_tree(files: PrivateFiles, real: Function, folder: Any, *args: Any, **kwargs: Any) -> Any:
    path = files.place(folder, writes=False)
    if _SCRATCH not in path and any(names for _, _, names in os.walk(path)):
        raise UserError(f"it deletes the folder '{folder}', and every match would. Delete its files with `os.remove`")
    return real(path, *args, **kwargs)


_STAND_INS: list[tuple[str, str, Function]] = [
    ("builtins", "open", _open),
    ("io", "open", _open),
    ("os", "open", _open_descriptor),
    ("os", "stat", _read),
    ("os", "chmod", _change),
    ("os", "remove", _change),
    ("os", "unlink", _change),
    ("os", "truncate", _change),
    ("os", "rename", _move),
    ("os", "replace", _move),
    ("shutil", "rmtree", _remove_tree),
    ("sqlite3", "connect", _change),
]
