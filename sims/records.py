"""A game's records: NamedTuples of floats, ints, bools and further records, seen as flat lists of numbers."""

import functools
import itertools
import typing
from collections.abc import Iterator
from typing import Any

import numpy as np

from sims.errors import UserError
from sims.scalars import to_float, to_int

CASTS: dict[Any, Any] = {float: to_float, int: to_int, bool: bool}
_type_hints = functools.lru_cache(maxsize=256)(typing.get_type_hints)


def is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def field_types(record: Any) -> dict[str, Any]:
    """Each field's annotation: float, int, bool, a record, or a fixed-length `tuple[...]` of these."""
    hints = _type_hints(record)
    kinds = {name: hints.get(name, float) for name in record._fields}
    for name, kind in kinds.items():
        if not _is_supported(kind):
            raise UserError(
                f"{record.__name__}.{name} is annotated as {kind}. A field must be float, int, bool, "
                "another NamedTuple, or a tuple with each item listed, such as tuple[float, float]."
            )
    return kinds


def _is_supported(kind: Any) -> bool:
    if typing.get_origin(kind) is tuple:
        return all(_is_supported(item) for item in typing.get_args(kind))
    return kind in CASTS or is_record(kind)


def build(kind: Any, values: Iterator[Any]) -> Any:
    """A record of type `kind` from flat `values`, each cast to its field's 32-bit type."""
    if kind in CASTS:
        return CASTS[kind](next(values))
    if is_record(kind):
        return kind(*(build(item, values) for item in field_types(kind).values()))
    return tuple(build(item, values) for item in typing.get_args(kind))


def flatten(value: Any, name: str = "") -> dict[str, Any]:
    """Every number in a record, in order, under a dotted name such as 'first.x'."""
    if not isinstance(value, tuple):
        return {name: value}
    labels = getattr(value, "_fields", range(len(value)))
    return {
        key: leaf
        for label, item in zip(labels, value, strict=True)
        for key, leaf in flatten(item, f"{name}.{label}" if name else str(label)).items()
    }


def narrowed(record: Any) -> Any:
    """The same record with float32 and int32 fields."""
    return build(type(record), iter(flatten(record).values()))


def to_words(record: Any) -> np.ndarray:
    """The bits of a narrowed record, 32 to a field: float32 (bools as 0.0 or 1.0) or int32. Shape (fields,)."""
    leaves = flatten(record).values()
    return np.array([leaf if type(leaf) is int else np.float32(leaf).view(np.int32) for leaf in leaves], np.int32)


def blank(kind: Any) -> Any:
    """A narrowed record of zeros."""
    return build(kind, itertools.repeat(0))


def size(kind: Any) -> int:
    """How many numbers a record holds."""
    return len(flatten(blank(kind)))


def from_words(kind: Any, words: np.ndarray) -> Any:
    """The reverse of `to_words`."""
    like, floats = flatten(blank(kind)).values(), words.view(np.float32)
    return build(kind, (words[i] if type(leaf) is int else floats[i] for i, leaf in enumerate(like)))


def for_machine(record: Any) -> Any:
    """A narrowed record whose ints are int32 objects, from which a compiler takes its types."""
    if not isinstance(record, tuple):
        return np.int32(record) if type(record) is int else record
    items = map(for_machine, record)
    return type(record)(*items) if is_record(type(record)) else tuple(items)
