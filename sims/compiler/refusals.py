"""The Python that never compiles, and what to tell its author instead."""

import ast
import re
from typing import Any

from sims.compiler.scope import NotCompilable, Scope

KEEP_IT_IN_STATE = "a match must be deterministic, so keep what changes in a game's state or a bot's `memory`"
_DRAW_IT = "a match must be deterministic, so use sims.chance on a game's seed, or a bot's `noise`"
_SOURCES_OF_CHANCE = {"random", "secrets", "time", "datetime", "urandom", "uuid"}
# A kind of node -> its name in a message, and the fix.
CONSTRUCTS: dict[type, tuple[str, str]] = {
    ast.Global: ("global", KEEP_IT_IN_STATE),
    ast.Nonlocal: ("nonlocal", KEEP_IT_IN_STATE),
    ast.Try: ("try", "test for the case with if"),
    ast.With: ("with", ""),
    ast.Import: ("an import inside a function", "move it to the top of the file"),
    ast.ImportFrom: ("an import inside a function", "move it to the top of the file"),
    ast.ClassDef: ("a class inside a function", "move it to the top of the file"),
    ast.Dict: ("a dict", "use a NamedTuple"),
    ast.DictComp: ("a dict", "use a NamedTuple"),
    ast.Set: ("a set", "use a tuple"),
    ast.SetComp: ("a set", "use a tuple"),
    ast.Yield: ("yield", ""),
    ast.YieldFrom: ("yield", ""),
}


def refuse_global(scope: Scope, node: ast.AST, value: Any) -> NotCompilable:
    """The error for a global that has no compiled form."""
    source, owner = ast.unparse(node), getattr(value, "__self__", None)
    words = re.findall("[a-z]+", f"{source} {getattr(value, '__module__', '')} {type(owner)}")
    if _SOURCES_OF_CHANCE.intersection(words):
        return scope.refuse(node, f"'{source}'", _DRAW_IT)
    if isinstance(owner, list | dict | set):
        return scope.refuse(node, f"'{source}'", KEEP_IT_IN_STATE)
    return scope.refuse(node, f"'{source}'" if callable(value) else f"'{source}' (of type {type(value).__name__})")
