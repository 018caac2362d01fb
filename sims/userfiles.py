"""Reading the files that people write: text, and Python files with their helpers."""

import contextlib
import hashlib
import importlib
import importlib.util
import json
import linecache
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from sims.datafiles import files_read_from
from sims.errors import UserError, missing_path, notice, raised_in

MAX_TEXT_BYTES = 16 * 2**20
SLOW_LOAD_SECONDS = 15.0
UNDECODED = "\ufffd"  # what `read_text` gives for bytes that are not text


class UserModule(NamedTuple):
    module: ModuleType
    contents: dict[Path, bytes]  # the file itself, then the helpers that it imports from its folder
    source_hash: str
    data_files: set[Path]  # the other files that it read


def read_bytes(path: Path, kind: str) -> bytes:
    try:
        if not path.exists():
            raise missing_path(kind, path)
        if path.is_dir():
            raise UserError(f"'{path}' is a folder; a {kind} was expected.")
        with path.open("rb") as file:  # It may be a pipe, which has no size to ask for.
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read '{path}': {error.strerror}.") from error
    if len(data) > MAX_TEXT_BYTES:
        raise UserError(f"'{path}' is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB for a {kind}.")
    return data


def read_text(path: Path, kind: str) -> str:
    """Return UTF-8 or UTF-16 text with plain newlines. Other bytes become UNDECODED, which is harmless in a comment."""
    data = read_bytes(path, kind)
    text = data.decode(json.detect_encoding(data), errors="replace")
    if re.search(r"[\x00-\x08]", text):
        raise UserError(f"'{path}' is not a text file. Save the {kind} as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def load_module(path: Path, kind: str) -> UserModule:
    """Run a user's Python file afresh, together with the helpers that it imports from its own folder."""
    data = read_bytes(path, kind)
    source, path = _decode_source(path, data), path.resolve()
    name = "evoduel_user_" + hashlib.sha256(f"{path}{source}".encode(errors="replace")).hexdigest()[:16]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    _remember_source(path, source)
    with _helpers_from(path.parent) as helpers, files_read_from(path.parent) as read, _silent_audio(), _if_slow(path):
        try:
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise UserError(f"The {kind} does not load. {raised_in(error, path)}") from error
    contents, sources = {path: data}, [source]
    for helper in helpers:
        contents[helper] = read_bytes(helper, "helper file")
        sources.append(_decode_source(helper, contents[helper]))
        _remember_source(helper, sources[-1])
    source_hash = hashlib.sha256("\0".join(sources).encode()).hexdigest()
    return UserModule(module, contents, source_hash, read - contents.keys())


def _decode_source(path: Path, data: bytes) -> str:
    """Decode as Python does: UTF-8, unless a coding line names another encoding."""
    try:
        source = importlib.util.decode_source(data)
    except (SyntaxError, UnicodeError, LookupError) as error:
        line = data.count(b"\n", 0, error.start) + 1 if isinstance(error, UnicodeDecodeError) else 1
        raise UserError(f"{path}, line {line}: Python cannot read this text ({error}). Save it as UTF-8.") from None
    if "\0" in source:
        raise UserError(f"'{path}' is not text that Python can read. Save it as UTF-8.")
    return source


@contextlib.contextmanager
def _if_slow(path: Path) -> Iterator[None]:
    """Give a notice if the file goes on loading. It may be importing a large library, so it is not stopped."""
    advice = 'If it runs a main loop, put that under `if __name__ == "__main__":`.'
    timer = threading.Timer(SLOW_LOAD_SECONDS, notice, [f"'{path}' is still loading. {advice}"])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextlib.contextmanager
def _silent_audio() -> Iterator[None]:
    """Give pygame a silent sound driver, as a server has no sound card and training must not make noise."""
    chosen = "SDL_AUDIODRIVER" in os.environ
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    try:
        yield
    finally:
        if not chosen:
            os.environ.pop("SDL_AUDIODRIVER", None)


class _HelperLoader(machinery.SourceFileLoader):
    """Reads no bytecode, which goes stale when a file is edited twice within a second."""

    def get_code(self, fullname: str) -> CodeType:
        path = Path(self.path)
        return compile(_decode_source(path, read_bytes(path, "helper file")), self.path, "exec", dont_inherit=True)


@contextlib.contextmanager
def _helpers_from(folder: Path) -> Iterator[list[Path]]:
    """Imports from the folder are fresh inside this, and forgotten after it. Their files then fill the list."""
    helpers: list[Path] = []
    # Helpers that the caller has imported itself are put back afterwards. Its packages stay: one may be a library.
    imported_before = _take_modules(folder, list(sys.modules), packages=False)
    known = set(sys.modules)
    loaders = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES), (_HelperLoader, [".py"])
    importlib.invalidate_caches()
    sys.path_importer_cache[str(folder)] = machinery.FileFinder(str(folder), *loaders)
    sys.path.insert(0, str(folder))
    bytecode_setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield helpers
    finally:
        sys.dont_write_bytecode = bytecode_setting
        with contextlib.suppress(ValueError):
            sys.path.remove(str(folder))
        sys.path_importer_cache.pop(str(folder), None)
        imported = _take_modules(folder, set(sys.modules) - known, packages=True)
        helpers += [Path(str(module.__file__)) for module in imported.values()]
        sys.modules.update(imported_before)


def _remember_source(path: Path, source: str) -> None:
    """Make `inspect` see the text that ran, whatever its encoding and whatever happens to the file later."""
    linecache.cache[str(path)] = (len(source), None, [line + "\n" for line in source.split("\n")], str(path))


def _take_modules(folder: Path, names: Iterable[str], *, packages: bool) -> dict[str, ModuleType]:
    """Remove those of these modules that came from the folder's Python files."""
    taken = {}
    for name in sorted(names):
        top, file = name.partition(".")[0], str(getattr(sys.modules.get(name), "__dict__", {}).get("__file__"))
        own = file == f"{folder}{os.sep}{top}.py" or (packages and file.startswith(f"{folder}{os.sep}{top}{os.sep}"))
        if own and file.endswith(".py") and top not in ("evo", "sims"):
            taken[name] = sys.modules.pop(name)
    return taken
