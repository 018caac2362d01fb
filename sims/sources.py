"""A user's loaded file, which crosses to another process as its text and that of its helpers."""

import functools
import linecache
import sys
import tempfile
import weakref
from pathlib import Path

from sims.errors import UserError
from sims.userfiles import load_module, read_text

Texts = tuple[tuple[str, str], ...]  # each file's path within the folder, and its text; the main file first

_pickled: "weakref.WeakValueDictionary[tuple[str, Texts], Source]" = weakref.WeakValueDictionary()
_copied_folders: dict[str, str] = {}  # a copy's folder -> the user's own


class Source:
    """Unpickling runs the file, unless this process still has it loaded. Its classes so stay the same classes."""

    def __init__(self, path: Path, kind: str):
        self.kind, (self.module, self.files, self.hash) = kind, load_module(path, kind)
        self._folder = str(folder := self.files[0].parent)
        self._texts = tuple((file.relative_to(folder).as_posix(), _as_run(file)) for file in self.files)

    def __deepcopy__(self, _: object) -> "Source":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        # Pickle finds a class by its module's name, which a later load of the same file has taken.
        _pickled[self._folder, self._texts], sys.modules[self.module.__name__] = self, self.module
        return _unpickled, (self._folder, self._texts, self.kind, self.module.__name__)


def with_users_paths(message: str) -> str:
    """Return the message with the user's own folders in place of their copies."""
    for copy, original in list(_copied_folders.items()):
        message = message.replace(copy, original)
    return message


def _as_run(file: Path) -> str:
    return "".join(linecache.getlines(str(file)))[:-1]


def _unpickled(folder: str, texts: Texts, kind: str, name: str) -> Source:
    if (source := _pickled.get((folder, texts))) is None:
        source = Source(_folder_with(folder, texts) / texts[0][0], kind)
        if source._texts != texts:
            raise UserError(f"'{Path(folder, texts[0][0])}' imports other helpers in another process than it did here.")
        source._folder, _pickled[folder, texts] = folder, source
    sys.modules[name] = source.module
    return source


def _folder_with(folder: str, texts: Texts) -> Path:
    """Return the user's own folder if its files are as they were, since it may hold data too. Otherwise a copy."""
    try:
        if all(read_text(Path(folder, name), "file") == text for name, text in texts):
            return Path(folder)
    except UserError:
        pass
    copy = Path(tempfile.mkdtemp(dir=_scratch().name)).resolve()
    for name, text in texts:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes(text.encode())
    _copied_folders[str(copy)] = folder
    return copy


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Return a folder that is removed when this process ends."""
    return tempfile.TemporaryDirectory(prefix="evoduel-")
