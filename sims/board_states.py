"""A board game's state as 64-bit words, by which matchboxes, replays and searches tell positions apart."""

import enum
import hashlib
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from sims.contract import State as State

Nesting = tuple["Nesting", ...] | int  # 0 stands for a word


def shape_of(state: State) -> Nesting | None:
    """Return how a state's tuples nest, or None if it holds anything but tuples and ints of 64 bits with the sign."""
    if isinstance(state, tuple):
        parts = [shape for part in state if (shape := shape_of(part)) is not None]
        return tuple(parts) if len(parts) == len(state) else None
    whole = isinstance(state, int | np.integer | np.bool_) and not isinstance(state, enum.Enum)
    return 0 if whole and -(2**63) <= int(state) < 2**63 else None


def words_of(state: State) -> tuple[int, ...]:
    """Return the numbers of a state that has a shape, in order, and the digest of any other."""
    return digest_of(state) if shape_of(state) is None else tuple(numbers_in(state))


def numbers_in(state: State) -> list[int]:
    """Return the numbers of a state that has a shape."""
    return [number for part in state for number in numbers_in(part)] if isinstance(state, tuple) else [int(state)]


def state_from(like: State, words: Iterator[int]) -> State:
    """Return the state with these words, given another of the same shape."""
    if not isinstance(like, tuple):
        word = next(words)
        return bool(word) if isinstance(like, bool) and word in (0, 1) else word
    parts = [state_from(part, words) for part in like]
    return type(like)(*parts) if hasattr(like, "_fields") else tuple(parts)


def digest_of(state: State) -> tuple[int, ...]:
    """Return two words that depend on all that a state of any class holds, and are the same in every process."""
    text = _text_of(state, {}).encode(errors="surrogatepass")
    return struct.unpack("<2q", hashlib.blake2b(text, digest_size=16).digest())


def _text_of(value: Any, seen: dict[int, tuple[int, object]]) -> str:
    """Return a value's contents as text. `seen` numbers the objects met so far, which may refer to one another."""
    match value:
        case enum.Enum():
            return f"{type(value).__name__}.{value.name}"
        case np.ndarray() | np.generic():
            return _text_of(value.tolist(), seen)
        case None | int() | float() | str() | bytes():
            return repr(value)
        case tuple() | list() if not hasattr(value, "__dict__"):
            return f"({','.join([repr(part) if type(part) is int else _text_of(part, seen) for part in value])})"
        case set() | frozenset():  # Their order differs from process to process.
            return f"{{{','.join(sorted([_text_of(member, seen) for member in value]))}}}"
        case dict() if not hasattr(value, "__dict__"):
            return f"{{{','.join(sorted([_text_of(item, seen) for item in value.items()]))}}}"
    if hasattr(value, "__qualname__"):
        return str(value.__qualname__)
    if id(value) in seen:
        return f"#{seen[id(value)][0]}"
    seen[id(value)] = len(seen), value
    try:
        contents = list(value.__reduce_ex__(4)[1:])  # what `copy` takes: arguments, attributes, items and entries
    except TypeError:  # such as a lock or a file
        contents = []
    return type(value).__name__ + _text_of([*contents[:2], *(list(items or ()) for items in contents[2:4])], seen)
