"""A board game's state as 64-bit words, which is how searches, matchboxes and replays hold it."""

import copy
import dataclasses
import enum
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

State = Any  # of the game's own type
_NUMBERS = (int, Real, np.bool_)


class Flattened(NamedTuple):
    words: list[int]
    shape: list[object]  # where each container begins and what it holds; alike for all the states of a game


def flatten(state: State) -> Flattened:
    """Return a state's whole numbers, in order, and its shape. Raises TypeError for a part that has none."""
    flat = Flattened([], [])
    _flatten((state,), *flat)
    return flat


def words_of(state: State) -> tuple[int, ...]:
    """Return every number in a state, in order."""
    return tuple(flatten(state).words)


def state_from(like: State, words: Iterator[int]) -> State:
    """Return the state with these words, given any state of the same game."""
    if isinstance(like, _NUMBERS):
        return type(like)(next(words))  # type: ignore[call-arg]
    if isinstance(like, enum.Enum):
        return list(type(like))[next(words)]
    parts = [next(words) if type(part) is int else state_from(part, words) for part in _parts(like)]
    match like:
        case tuple() if hasattr(like, "_fields"):
            return type(like)(*parts)
        case tuple() | list():
            return type(like)(parts)
        case str():
            return "".join(map(chr, parts))
        case np.ndarray():
            return np.array(parts, like.dtype)
        case dict():
            return copy.copy(like) | dict(zip(like, parts, strict=True))
    built = copy.copy(like)
    for name, part in zip(_attributes(like), parts, strict=True):
        object.__setattr__(built, name, part)
    return built


def is_tuple_of_ints(state: State) -> bool:
    """Return whether a state is made of tuples and ints alone. Only then can it be compiled, and never changed."""
    return all(map(is_tuple_of_ints, state)) if isinstance(state, tuple) else isinstance(state, int | np.integer)


def _flatten(parts: Sequence[Any], words: list[int], shape: list[object]) -> None:
    for part in parts:
        if type(part) is int:
            words.append(part)
        elif isinstance(part, _NUMBERS):
            if not float(part).is_integer():
                raise TypeError(f"{part} is not a whole number")
            words.append(int(part))  # type: ignore[arg-type]
        elif isinstance(part, enum.Enum):
            shape.append((len(words), type(part).__name__))
            words.append(list(type(part)).index(part))
        else:
            inner = _parts(part)
            shape.append((len(words), list(part) if isinstance(part, dict) else len(inner)))
            _flatten(inner, words, shape)


def _parts(value: object) -> Sequence[Any]:
    match value:
        case tuple() | list():
            return value
        case str():
            return list(map(ord, value))
        case np.ndarray():
            return value.tolist()
        case dict():
            return list(value.values())
    return [getattr(value, name) for name in _attributes(value)]


def _attributes(value: object) -> list[str]:
    if dataclasses.is_dataclass(value) and not hasattr(value, "__dict__"):
        return [field.name for field in dataclasses.fields(value)]
    if not getattr(value, "__dict__", None):
        raise TypeError(f"{value!r:.40} is not a whole number, an Enum, text, or a tuple, list, dict or class of these")
    return list(vars(value))
