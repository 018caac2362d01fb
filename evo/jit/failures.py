"""Turns Numba's long report of an error into one sentence about the user's own line."""

import functools
import linecache
import os
import re
from pathlib import Path

import numba
import numpy as np
import PIL

import sims
from evo.jit.records import OWN_REASON
from sims.float32.refusals import Obstacle

_SIMS, *_LIBRARIES = (Path(str(package.__file__)).resolve().parent for package in (sims, numba, np, PIL))
_MACHINERY = (Path(__file__).resolve().parents[1], _SIMS, *_LIBRARIES)
_SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "and_": "&", "or_": "|",
    "xor": "^", "lshift": "<<", "rshift": ">>", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!=",
    "to_float": "float", "to_int": "int", "getitem": "[]", "static_getitem": "[]", "setitem": "[] =",
    "replace_field": "_replace", "getiter": "for", "neg": "-", "absolute": "abs", "item_at": "[]", "same": "is",
    "value_of": ".value", "joined": "*", "mapped": "for", "pow": "**",
}  # fmt: skip
_CAUSES = (
    (OWN_REASON + "(.*)", "{0}"),
    (r"Unknown attribute '(\w+)' of type (?:Optional\w*\()?(\w+)", "{1} has no field '{0}' (methods do not compile)"),
    (r"Cannot unify (.+?) and (.+?) for '(\w+)", "'{2}' is {0} on one path and {1} on another"),
    (r"(?:Cannot unify|Can't unify return type)", "its paths give values of different types"),
    (r"(missing a required argument: '\w+'|got an unexpected keyword argument '\w+')", "{0}"),
    (r"(too many positional arguments|multiple values for argument '\w+')", "{0}"),
    (r">>> (\w+)\((.*)\)", "`{0}` does not work on {1}"),
    (r"Invalid use of (?:Function\(<(?:built-in )?function )?(\w+).* (?:parameters|type\(s\):) \((.*)\)",
     "`{0}` does not work on {1}"),
    (r"unsupported opcode \(UNPACK_EX\)", "give each value a name of its own, with no *"),
    (r"wrong tuple length for .*expected (\d+), got (\d+)", "{1} values are unpacked into {0} names"),
)  # fmt: skip


def summary(error: Exception) -> Obstacle:
    """Return the innermost place in a game or a bot, with its text, and the cause."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    found = re.findall(r'File "(.+?)", line (\d+)| (?:at|from) (\S.*?\.py) \((\d+)\)', text)
    places = [(a or c, int(b or d)) for a, b, c, d in found if is_users(a or c)]
    if not places:
        if "write_record" in text:
            return Obstacle("", 0, "A function returns the wrong kind of value, or a tuple of another length.")
        return Obstacle("", 0, f"The code does not compile: {_cause(text)}")
    path, line = str(Path(places[0][0]).resolve()), places[0][1]
    return Obstacle(path, line, f"'{linecache.getline(path, line).strip()[:80]}' does not compile: {_cause(text)}")


def _cause(text: str) -> str:
    # The arena's own calls only pass a failure on.
    text = re.sub(r".*\b(each_lane|attempt|candidate implementations)\b.*", "", text)
    for pattern, wording in _CAUSES:
        if match := re.search(pattern, text):
            return _plain(wording.format(*(_SYMBOLS.get(part, part) for part in match.groups())))
    lines = (line.strip() for line in text.splitlines() if line.strip() and "Failed in" not in line)
    return _plain(next(lines, "")).rstrip(":")[:200]


def _plain(text: str) -> str:
    """Numba's names of types, as Python's."""
    for pattern, plain in (
        (r" at 0x[0-9a-fA-F]+", ""), (r"Literal\[str\]\((.*?)\)", r"'\1'"), (r"Literal\[\w+\]\((.*?)\)", r"\1"),
        (r"\b(?:Uni)?Tuple\(", "tuple("),
        (r"\b(?!tuple)([A-Z]\w*)\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", r"\1"), (r"\bu?(float|int)\d+", r"\1"),
        (r"\bunicode_type\b", "str"), (r"\bnone\b", "None"), (r"\bOptionalType\b", "a value that may be None"),
    ):  # fmt: skip
        text = re.sub(pattern, plain, text)
    return text


@functools.lru_cache(maxsize=1024)
def is_users(path: str) -> bool:
    """Return whether this is a file of a game or a bot, and not of evoduel, of a library that it uses, or of Python."""
    file = Path(path).resolve()
    if path.startswith("<") or any(map(file.is_relative_to, _MACHINERY)):
        return file.is_relative_to(_SIMS / "games")
    return "site-packages" in file.parts or not file.is_relative_to(Path(os.__file__).resolve().parent)
