"""A game's records: NamedTuples of floats, ints, bools and further records, seen as flat lists of numbers."""

import inspect
import itertools
import typing
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from sims.compiler.scalars import to_float, to_int
from sims.errors import UserError

CASTS: dict[Any, Any] = {float: to_float, int: to_int, bool: bool}
# A user's helper module is forgotten once it is loaded, and with it the names in annotations that are strings.
_field_types: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()


def is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def field_types(record: Any, names: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Each field's annotation: float, int, bool, a record, or a fixed-length `tuple[...]` of these.

    `names` is a second place to look up an annotation that is a string.
    """
    if record not in _field_types:
        hints = _hints(record, names)
        kinds = {name: hints.get(name, float) for name in record._fields}
        for name, kind in kinds.items():
            if not _is_supported(kind, names, record):
                raise UserError(
                    f"{record.__name__}.{name} is annotated as {inspect.formatannotation(kind)}. A field must be "
                    "float, int, bool, another NamedTuple, or a tuple with each item listed, as tuple[float, float]."
                )
        _field_types[record] = kinds
    return _field_types[record]


def _hints(record: Any, names: Mapping[str, Any] | None) -> dict[str, Any]:
    try:
        return typing.get_type_hints(record)
    except NameError:
        try:
            return typing.get_type_hints(record, localns=dict(names or {}))
        except NameError as error:
            raise UserError(f"In the annotations of {record.__name__}, {error}.") from None


def _is_supported(kind: Any, names: Mapping[str, Any] | None, owner: Any) -> bool:
    if typing.get_origin(kind) is tuple:
        return bool(items := typing.get_args(kind)) and all(_is_supported(item, names, owner) for item in items)
    return kind in CASTS or (is_record(kind) and kind is not owner and bool(field_types(kind, names)))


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
    """The bits of a record, 32 to a field: float32 (bools as 0.0 or 1.0) or int32. Shape (fields,)."""
    leaves = flatten(narrowed(record)).values()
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
