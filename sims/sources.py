"""A user's loaded file, which crosses to another process as its bytes and those of its helpers."""

import contextlib
import functools
import os
import sys
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path

from sims.datafiles import file_hash
from sims.errors import UserError
from sims.userfiles import load_module, read_bytes

Contents = tuple[tuple[str, bytes], ...]  # each file's path within the folder, and its bytes; the main file first

_pickled: "weakref.WeakValueDictionary[tuple[str, Contents], Source]" = weakref.WeakValueDictionary()
_copied_folders: dict[str, str] = {}  # a copy's folder -> the user's own


class Source:
    """Unpickling runs the file, unless this process still has it loaded, so that its classes stay the same."""

    def __init__(self, path: Path, kind: str):
        self.kind, (self.module, contents, self.hash, read) = kind, load_module(path, kind)
        self.files = tuple(contents)
        self._folder = str(folder := self.files[0].parent)
        self._contents = tuple((file.relative_to(folder).as_posix(), data) for file, data in contents.items())
        self.data_files: dict[str, str] = {}  # the hash of each other file that it has read, by path from its folder
        self.add_data_files(read)
        self.read_on_loading = frozenset(self.data_files)

    def add_data_files(self, paths: Iterable[Path]) -> None:
        for path in sorted(set(paths) - set(self.files)):
            with contextlib.suppress(ValueError):  # On Windows, no relative path leads to another drive.
                if found := file_hash(path):
                    self.data_files.setdefault(Path(os.path.relpath(path, self.files[0].parent)).as_posix(), found)

    def changed_data_files(self, known: dict[str, str]) -> list[str]:
        """Return the data files that differ from those of an earlier time, or are gone or new."""
        folder, new = self.files[0].parent, sorted(self.read_on_loading - known.keys())
        now = {name: self.data_files.get(name) or file_hash(folder / name) for name in known}
        return [name for name in known if now[name] != known[name]] + new

    def __deepcopy__(self, _: object) -> "Source":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        # Pickle finds a class by its module's name, which a later load of the same file has taken.
        _pickled[self._folder, self._contents], sys.modules[self.module.__name__] = self, self.module
        loaded = {name: self.data_files[name] for name in self.read_on_loading}
        return _unpickled, (self._folder, self._contents, loaded, self.kind, self.module.__name__)


def with_users_paths(message: str) -> str:
    """Return the message with the user's own folders in place of their copies."""
    for copy, original in list(_copied_folders.items()):
        message = message.replace(copy, original)
    return message


def _unpickled(folder: str, contents: Contents, data_files: dict[str, str], kind: str, name: str) -> Source:
    source = _pickled.get((folder, contents))
    if source is None or source.changed_data_files(data_files):
        source, path = Source(_folder_with(folder, contents) / contents[0][0], kind), Path(folder, contents[0][0])
        if source._contents != contents:
            raise UserError(f"'{path}' imports other helpers in another process than it did here.")
        if sorted(source.data_files.values()) != sorted(data_files.values()):
            raise UserError(f"A file that '{path}' reads has changed, or differs in another process. Try again.")
        source._folder, _pickled[folder, contents] = folder, source
    sys.modules[name] = source.module
    return source


def _folder_with(folder: str, contents: Contents) -> Path:
    """Return the user's own folder if its files are as they were, since it may hold data too. Otherwise a copy."""
    with contextlib.suppress(UserError):
        if all(read_bytes(Path(folder, name), "file") == data for name, data in contents):
            return Path(folder)
    copy = Path(tempfile.mkdtemp(dir=_scratch().name)).resolve()
    for name, data in contents:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes(data)
    _copied_folders[str(copy)] = folder
    return copy


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Return a folder that is removed when this process ends."""
    return tempfile.TemporaryDirectory(prefix="evoduel-")
