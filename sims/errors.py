"""How problems reach the user: one error type for their own input, and one channel for notices."""

import difflib
import importlib
import inspect
import logging
import os
import shlex
import subprocess
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, ModuleType

logger = logging.getLogger("evoduel")


class UserError(Exception):
    """The user's input is at fault. The message names the cause and the fix."""

    status = 2  # the command's exit status


def notice(message: str) -> None:
    """Tell the user something that does not stop the work."""
    logger.warning("%s", message)


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """Return a sentence with the nearest right spelling, or with the choices when none is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(typed.lower(), by_lower, n=1):
        return f"Did you mean '{by_lower[nearest[0]]}'?"
    return f"Choose from: {', '.join(list(by_lower.values())[:20])}." if by_lower else ""


def choose(kind: str, typed: str, choices: Iterable[str]) -> str:
    """Return the choice that `typed` spells, in any letter case."""
    choices = list(choices)
    if typed in choices:
        return typed
    for choice in choices:
        if choice.lower() == typed.strip().lower():
            return choice
    raise UserError(f"Unknown {kind} '{typed}'. {suggestion(typed, choices)}".strip())


def check_names(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a name that is not exactly one of `known`."""
    for name in names:
        if (right := choose(kind, str(name), known)) != name:
            raise UserError(f"Unknown {kind} '{name}'. Did you mean '{right}'?")


def missing_path(kind: str, path: Path) -> UserError:
    """Return the error for a path that is not there, with the nearest name that is."""
    found = next((parent for parent in path.parents if os.path.isdir(parent)), None)  # noqa: PTH112  (never raises)
    hint = ""
    if found is not None:
        wrong, *rest = path.relative_to(found).parts
        names = {entry.name.lower(): entry.name for entry in sorted(found.glob("*")) if entry.name != wrong}
        if nearest := difflib.get_close_matches(wrong.lower(), names, n=1):
            hint = f" Did you mean '{found.joinpath(names[nearest[0]], *rest)}'?"
    return UserError(f"There is no {kind} at '{path}'.{hint}")


def quoted(argument: object) -> str:
    """Return one word of a command that the user may paste. A path is kept from looking like a flag."""
    word = str(argument)
    if word.startswith("-") and (isinstance(argument, os.PathLike) or os.path.lexists(word)):
        word = f".{os.sep}{word}"
    if os.name == "nt":
        return subprocess.list2cmdline([word])
    return f"'{word}'" if shlex.quote(word) == word and word.startswith("=") else shlex.quote(word)  # zsh expands =word


def command(*words: object) -> str:
    """Return an evoduel command that runs as it is printed."""
    return " ".join(["evoduel", *map(quoted, words)])


def code_of(function: object) -> CodeType | None:
    """Return the code that a call runs. The function may be a partial, a wrapper, a method or a callable object."""
    inner = getattr(function, "py_func", getattr(function, "func", function))
    inner = inspect.unwrap(inner) if callable(inner) else inner
    return getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)


def raised_in(error: BaseException, path: str | Path) -> str:
    """Return 'file, line N: Kind: text' for an exception, at the deepest frame in the user's file or its folder."""
    where = str(path)
    folder = Path(path).resolve().parent
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    for frame in traceback.extract_tb(error.__traceback__):
        if not frame.filename.startswith("<") and _is_users(Path(frame.filename).resolve(), folder):
            where = f"{frame.filename}, line {frame.lineno}"
    hint = ""
    if isinstance(error, AttributeError) and error.name and hasattr(error.obj, "_fields"):
        hint = f". {suggestion(error.name, error.obj._fields)}"
    if isinstance(error, ModuleNotFoundError) and (folder / f"{error.name}.py").is_file():
        hint = ". Files from the same folder are found only while this one loads, so import it at the top"
    return f"{where}: {type(error).__name__}: {error}{hint}"


def _is_users(file: Path, folder: Path) -> bool:
    """The user's folder may also hold Python, a virtual environment, or evoduel itself."""
    if not file.is_relative_to(folder):
        return False
    home = Path(__file__).resolve().parents[1]
    libraries = home / "sims", home / "evo", Path(sys.base_prefix).resolve()
    is_library = any(file.is_relative_to(root) and not folder.is_relative_to(root) for root in libraries)
    return not is_library and "site-packages" not in file.relative_to(folder).parts


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a package that comes with one of evoduel's extras."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"This needs evoduel[{extra}], as '{error.name or module}' cannot be imported. "
            f'In evoduel\'s folder, run: pip install ".[{extra}]"'
        ) from error
