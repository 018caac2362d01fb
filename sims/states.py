"""Copying and hashing a state of any class."""

import copy
import enum
import itertools
import sys
import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from types import FunctionType, ModuleType, SimpleNamespace

import numpy as np

from sims.contract import State

_MAX_DEPTH = 100


def copied(state: State) -> State:
    """Return a deep copy. It shares with the original the parts that cannot be copied, such as a lock or a file."""
    try:
        return copy.deepcopy(state)
    except Exception:
        shared: dict[int, object] = {}
        _find_uncopyable(state, shared, set())
        return copy.deepcopy(state, shared)


def words(state: State, twin: State) -> np.ndarray:
    """Return int32 words for the numbers and texts in a state, with floats as float32.

    `twin` is the same state from another play of the match. What differs there, such as a time or a serial number,
    would differ in every replay too, and is left out.
    """
    pairs = zip(_leaves(state, set(), 0), _leaves(twin, set(), 0), strict=False)
    with np.errstate(over="ignore"):
        return np.array([_word(mine) for mine, theirs in pairs if mine == theirs], np.uint32).view(np.int32)


def _parts(value: object) -> list[object]:
    if isinstance(value, Mapping):
        return [*itertools.chain.from_iterable(value.items())]
    if isinstance(value, tuple | list | deque | set | frozenset):
        return list(value)
    if isinstance(value, type | FunctionType | ModuleType):
        return []
    slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()) if name[:2] != "__")
    return [*getattr(value, "__dict__", {}).values(), *(getattr(value, name, None) for name in slots)]


def _find_uncopyable(value: object, shared: dict[int, object], visited: set[int]) -> None:
    if id(value) not in visited:
        visited.add(id(value))
        for part in _parts(value):
            _find_uncopyable(part, shared, visited)
        try:
            copy.copy(value)
        except Exception:
            shared[id(value)] = value


def _leaves(value: object, visited: set[int], depth: int) -> Iterator[float | str]:
    if isinstance(value, enum.Enum):
        yield str(value.name)
    elif isinstance(value, str | Real | np.bool_):
        yield value if isinstance(value, str) else int(value) if isinstance(value, Integral) else float(value)
    elif isinstance(value, np.ndarray | bytes | bytearray):
        yield from _leaves(value.tolist() if isinstance(value, np.ndarray) else list(value), set(), depth + 1)
    elif isinstance(value, set | frozenset):  # Its order differs from process to process.
        members = (list(_leaves(member, set(), depth + 1)) for member in value)
        yield from itertools.chain.from_iterable(sorted(members, key=repr))
    elif id(value) not in visited and depth < _MAX_DEPTH and not _is_library_object(value):
        visited |= set() if isinstance(value, tuple) else {id(value)}  # Whether equal tuples are one is up to Python.
        for part in _parts(value):
            yield from _leaves(part, visited, depth + 1)


def _is_library_object(value: object) -> bool:
    """The insides of a logger, a path or a thread depend on the machine, and on Python's version."""
    package = type(value).__module__.partition(".")[0]
    return package in sys.stdlib_module_names and not isinstance(
        value, Mapping | tuple | list | deque | SimpleNamespace
    )


def _word(leaf: float | str) -> int:
    if isinstance(leaf, str):
        return zlib.crc32(leaf.encode(errors="replace"))
    return leaf % 2**32 if isinstance(leaf, int) else int(np.float32(leaf).view(np.uint32))
