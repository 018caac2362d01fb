"""Reading the files that people write: text in the usual encodings, and Python files with their helpers."""

import codecs
import hashlib
import importlib
import linecache
import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from sims.errors import UserError, missing_path, raised_in

MAX_TEXT_BYTES = 16 * 2**20


class UserModule(NamedTuple):
    module: ModuleType
    files: tuple[Path, ...]  # the file itself, then the helpers that it imports from its folder
    source_hash: str


def read_text(path: Path, kind: str) -> str:
    """The file's text with plain newlines, from UTF-8, UTF-16 or Windows-1252."""
    if not path.exists():
        raise missing_path(kind, path)
    if not path.is_file():
        raise UserError(f"'{path}' is not a file; a {kind} was expected.")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise UserError(f"'{path}' is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB for a {kind}.")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read '{path}': {error.strerror}.") from error
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in data[:2]:
        encodings = ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    else:
        encodings = ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise UserError(f"'{path}' is not a text file. Save the {kind} as UTF-8.")


def load_module(path: Path, kind: str) -> UserModule:
    """Run a user's Python file afresh, together with the helpers that it imports from its own folder."""
    source = read_text(path, kind)
    path = path.resolve()
    name = "evoduel_user_" + hashlib.sha256(f"{path}{source}".encode()).hexdigest()[:16]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    _remember_source(path, source)
    known = set(sys.modules)
    sys.path.insert(0, str(path.parent))
    # Bytecode files go stale when a helper is edited twice within a second.
    bytecode_setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    importlib.invalidate_caches()
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise UserError(f"The {kind} does not load. {raised_in(error, path)}") from error
    finally:
        sys.dont_write_bytecode = bytecode_setting
        sys.path.remove(str(path.parent))
        helpers = _forget_helpers(set(sys.modules) - known, path.parent)
    sources = [source]
    for helper in helpers:
        sources.append(read_text(helper, "helper file"))
        _remember_source(helper, sources[-1])
    return UserModule(module, (path, *helpers), hashlib.sha256("\0".join(sources).encode()).hexdigest())


def _remember_source(path: Path, source: str) -> None:
    """Make `inspect` see the text that ran, whatever its encoding and whatever happens to the file later."""
    linecache.cache[str(path)] = (len(source), None, [line + "\n" for line in source.split("\n")], str(path))


def _forget_helpers(imported: set[str], folder: Path) -> list[Path]:
    """Drop the modules that came from the user's folder, so that the next load sees edits to them."""
    helpers = []
    for name in sorted(imported):
        top = name.partition(".")[0]
        file = Path(getattr(sys.modules[name], "__file__", None) or "")
        if top not in ("evo", "sims") and (file == folder / f"{top}.py" or folder / top in file.parents):
            del sys.modules[name]
            if file.suffix == ".py":
                helpers.append(file)
    return helpers
