"""Arithmetic that Python has no operator for. The compiler puts one instruction in the place of each call."""

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

NOTHING: Any = object()  # an argument that was not given


class Items(NamedTuple):
    """The contents of a constant's buffer."""

    items: Sequence[object]


def quotient(a: int, b: int) -> int:
    """Divide as C does, towards zero. `b` is neither 0 nor, with the least int, -1."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def float32(x: float) -> float:
    """Round to single precision. What is too large becomes infinite."""
    return ctypes.c_float(x).value


def wrapping_add(a: int, b: int) -> int:
    return ctypes.c_int64(a + b).value


def wrapping_sub(a: int, b: int) -> int:
    return ctypes.c_int64(a - b).value


def wrapping_mul(a: int, b: int) -> int:
    return ctypes.c_int64(a * b).value


def new_words(count: int) -> list[int]:
    """Unsigned 32-bit words, which take half of a list's memory. Only the next two may use them."""
    return [0] * count


def word_at(words: list[int], index: int) -> int:
    return words[index]


def set_word(words: list[int], index: int, word: int) -> None:
    words[index] = word
