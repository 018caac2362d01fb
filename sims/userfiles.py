"""Reading the files that people write: text in the usual encodings, and Python files with their helpers."""

import contextlib
import hashlib
import importlib
import json
import linecache
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from sims.errors import UserError, missing_path, raised_in

MAX_TEXT_BYTES = 16 * 2**20

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # `read_text` has its own message.


class UserModule(NamedTuple):
    module: ModuleType
    files: tuple[Path, ...]  # the file itself, then the helpers that it imports from its folder
    source_hash: str


def read_text(path: Path, kind: str) -> str:
    """Return the file's text with plain newlines, from UTF-8, UTF-16 or Windows-1252."""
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
    from bs4 import UnicodeDammit  # slow to import, and most commands read no text

    decoded = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text or (text and decoded.contains_replacement_characters):
        raise UserError(f"'{path}' is not a text file. Save the {kind} as UTF-8.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def load_module(path: Path, kind: str) -> UserModule:
    """Run a user's Python file afresh, together with the helpers that it imports from its own folder."""
    source = read_text(path, kind)
    path = path.resolve()
    name = "evoduel_user_" + hashlib.sha256(f"{path}{source}".encode()).hexdigest()[:16]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    _remember_source(path, source)
    with _helpers_from(path.parent) as helpers:
        try:
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise UserError(f"The {kind} does not load. {raised_in(error, path)}") from error
    sources = [source]
    for helper in helpers:
        sources.append(read_text(helper, "helper file"))
        _remember_source(helper, sources[-1])
    return UserModule(module, (path, *helpers), hashlib.sha256("\0".join(sources).encode()).hexdigest())


class _HelperLoader(machinery.SourceFileLoader):
    """Reads any encoding that the main file may have, and no bytecode, which goes stale within a second's edits."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(read_text(Path(self.path), "helper file"), self.path, "exec", dont_inherit=True)


@contextlib.contextmanager
def _helpers_from(folder: Path) -> Iterator[list[Path]]:
    """Imports from the folder are fresh inside this, and forgotten after it. Their files then fill the list."""
    helpers: list[Path] = []
    # The caller's own copies of single files step aside. A package that it has imported may be a whole library.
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
