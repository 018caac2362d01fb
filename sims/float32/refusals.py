"""The Python that never compiles, and what to tell its author instead."""

import ast
import collections
import enum
import inspect
import linecache
import sys
import typing
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sims.errors import UserError
from sims.float32 import records
from sims.float32.parsing import parse

KEEP_IT_IN_STATE = "keep what changes in a game's state or a bot's `memory`, so that a match is deterministic"
DRAW_IT = "compiled code is deterministic, so use sims.chance on a game's seed, or a bot's `noise`"
USE_A_RECORD = "use a NamedTuple, and functions that take it"
SOURCES_OF_CHANCE = {"random", "secrets", "time", "datetime", "urandom", "uuid"}
# A kind of node -> its name in a message, and the fix.
CONSTRUCTS: dict[type, tuple[str, str]] = {
    ast.Global: ("global", KEEP_IT_IN_STATE),
    ast.Nonlocal: ("nonlocal", KEEP_IT_IN_STATE),
    ast.Try: ("try", "test for the case with if"),
    ast.With: ("with", ""),
    ast.Import: ("an import inside a function", "move it to the top of the file"),
    ast.ImportFrom: ("an import inside a function", "move it to the top of the file"),
    ast.ClassDef: ("a class inside a function", "move it to the top of the file"),
    ast.Dict: ("a dict that is built in a function", "move it to the top of the file, or use a NamedTuple"),
    ast.DictComp: ("a dict that is built in a function", "move it to the top of the file, or use a NamedTuple"),
    ast.Set: ("a set", "use a tuple"),
    ast.SetComp: ("a set", "use a tuple"),
    ast.Yield: ("yield", ""),
    ast.YieldFrom: ("yield", ""),
}
_LIBRARY = (enum.__file__, collections.__file__, typing.__file__)
_HARMLESS = {"__repr__", "__str__", "__format__", "__hash__", "__getnewargs__", "__annotate__", "__annotate_func__"}


class Obstacle(NamedTuple):
    """One thing that keeps a function from compiling. `file` is empty where the place is not known."""

    file: str
    line: int
    message: str
    is_mistake: bool = False  # whether it fails in plain Python too

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.message}" if self.file else self.message


class NotCompilable(UserError):
    """Code is outside the subset of Python that evoduel compiles. The message is that of the first obstacle."""

    def __init__(self, *obstacles: Obstacle | str):
        super().__init__(*obstacles)
        self.obstacles = [Obstacle("", 0, each) if isinstance(each, str) else each for each in obstacles]

    def __str__(self) -> str:
        return str(self.obstacles[0])


def own_operators(kinds: Iterable[type]) -> list[Obstacle]:
    """Return an obstacle for each method such as `__add__` of these records or Enums, which machine code would skip."""
    found = []
    for base in (base for kind in kinds for base in kind.__mro__ if base.__module__ not in ("builtins", enum.__name__)):
        for name, member in vars(base).items():
            code = getattr(inspect.unwrap(member), "__code__", None) if callable(member) else None
            written = code and not code.co_filename.startswith("<") and code.co_filename not in _LIBRARY
            if code and written and name.startswith("__") and name not in _HARMLESS:
                message = f"the method '{name}' of {base.__name__} does not compile; use a function"
                found.append(Obstacle(code.co_filename, code.co_firstlineno, message))
    return found


def place_of_class(kind: type, files: Sequence[str], field: str = "") -> tuple[str, int]:
    """Return the file and line that define a class, or one of its fields. `files` are other places to look."""
    home = getattr(sys.modules.get(kind.__module__), "__file__", None)
    for file in (home, *files) if home else files:
        for node in ast.walk(parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.ClassDef) and node.name == kind.__name__:
                lines = {ast.unparse(each.target): each.lineno for each in node.body if isinstance(each, ast.AnnAssign)}
                return file, lines.get(field, node.lineno)
    return "", 0


def record_obstacles(record: type, files: Sequence[str], names: Mapping[str, object]) -> list[Obstacle]:
    """Return what keeps compiled code from holding this record, or the records and Enums within it."""
    try:
        parts = [part for part in records.parts(record, names) if records.is_record(part) or records.is_enum(part)]
    except UserError as error:
        return [Obstacle(*place_of_class(record, files), str(error))]
    return own_operators(parts) + [
        Obstacle(*place_of_class(part, files, field), message)
        for part in filter(records.is_record, parts)
        for field, message in records.unsupported_fields(part, names).items()
    ]
