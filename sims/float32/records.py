"""A game's records: NamedTuples of floats, ints, bools, Enums, tuples and records, seen as flat lists of numbers."""

import enum
import inspect
import itertools
import re
import typing
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sims.errors import UserError
from sims.float32.scalars import to_float, to_int

CASTS: dict[Any, Any] = {float: to_float, int: to_int, bool: bool}
# A user's helper module is forgotten once it is loaded, and with it the names in annotations that are strings.
_annotations: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()
_supported: weakref.WeakSet[Any] = weakref.WeakSet()


class OpenLength(UserError):
    """An annotation such as `tuple[float, ...]` does not say how many numbers there are."""


def is_record(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def is_enum(kind: object) -> typing.TypeGuard[type[enum.Enum]]:
    return isinstance(kind, type) and issubclass(kind, enum.Enum)


def members(member: enum.Enum) -> tuple[enum.Enum, ...]:
    """Return all the members of this one's Enum."""
    return tuple(type(member))


def annotations(record: Any, names: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Return each field's annotation, or float. `names` is a second place to look up one that is a string."""
    if record not in _annotations:
        try:
            hints = typing.get_type_hints(record)
        except NameError:
            try:
                hints = typing.get_type_hints(record, localns=dict(names or {}))
            except NameError as error:
                raise UserError(f"In the annotations of {record.__name__}, {error}.") from None
        _annotations[record] = {name: hints.get(name, float) for name in record._fields}
    return _annotations[record]


def parts(kind: Any, names: Mapping[str, Any] | None = None) -> list[Any]:
    """Return an annotation and, once each, all those within it."""
    found = [kind]
    for part in found:
        inner = annotations(part, names).values() if is_record(part) else typing.get_args(part)
        found += [item for item in inner if item is not ... and item not in found]
    return found


def unsupported_fields(record: Any, names: Mapping[str, Any] | None = None) -> dict[str, str]:
    """Return a message for each of a record's own fields that compiled code cannot hold."""

    def is_supported(kind: Any) -> bool:
        if _is_tuple(kind):
            return all(item is ... or is_supported(item) for item in typing.get_args(kind))
        if is_record(kind):
            return record not in parts(kind, names)
        return kind in CASTS or (is_enum(kind) and (issubclass(kind, int) or not issubclass(kind, enum.Flag | float)))

    return {
        name: f"{record.__name__}.{name} is annotated as {spelled(kind)}. To compile, a field must be float, int, "
        "bool, an Enum, another NamedTuple, or a tuple of these, as tuple[float, ...]."
        for name, kind in annotations(record, names).items()
        if not is_supported(kind)
    }


def spelled(kind: Any) -> str:
    """Return an annotation as its author wrote it, without the names of modules."""
    return re.sub(r"[\w<>]+\.(?!\.)", "", inspect.formatannotation(kind))


def field_types(record: Any, names: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Return each field's annotation. Raises UserError if compiled code cannot hold the record."""
    if record not in _supported:
        for part in filter(is_record, parts(record, names)):
            for message in unsupported_fields(part, names).values():
                raise UserError(message)
        _supported.add(record)
    return _annotations[record]


def _is_tuple(kind: Any) -> bool:
    return (typing.get_origin(kind) or kind) is tuple


def item_types(kind: Any, length: int | None = None) -> list[Any]:
    """Return the annotation of each item of a record or a tuple. A bare `tuple` holds floats."""
    if is_record(kind):
        return list(field_types(kind).values())
    items = typing.get_args(kind) or (float, ...)
    if items[-1] is ... and length is None:
        raise OpenLength(f"List each item of {spelled(kind)}, as in tuple[int, int].")
    return [items[0]] * (length or 0) if items[-1] is ... else list(items)


def _rebuilt(kind: Any, items: Iterator[Any]) -> Any:
    return kind(*items) if is_record(kind) else tuple(items)


def cast(kind: Any, value: Any, *, deep: bool = True) -> Any:
    """Return a value as a field with this annotation holds it. Unless `deep`, a record is taken to be cast already."""
    if kind in CASTS:
        return CASTS[kind](value)
    if type(value) is kind and kind is not tuple and not (deep and is_record(kind)):
        return value
    if is_enum(kind):
        return _member(kind, to_int(value)) if issubclass(kind, int) else value
    pairs = zip(item_types(kind, len(value)), value, strict=True)
    return _rebuilt(kind, (cast(item, part, deep=deep) for item, part in pairs))


def _member(kind: type[enum.Enum], value: int) -> Any:
    """An IntEnum's field may hold any int, as in Python."""
    try:
        return kind(value)
    except ValueError:
        return value


@dataclass(frozen=True)
class Constructor:
    """Builds a record from a tuple and casts its fields, so that every branch of a function builds the same type."""

    record: Any

    def __call__(self, items: tuple[Any, ...]) -> Any:
        return cast(self.record, items, deep=False)


def build(kind: Any, values: Iterator[Any]) -> Any:
    """Return a record from flat `values`, each cast to its field's 32-bit type. An Enum is its member's position."""
    if kind in CASTS:
        return CASTS[kind](next(values))
    if is_enum(kind):
        return tuple(kind)[int(next(values))]
    return _rebuilt(kind, (build(item, values) for item in item_types(kind)))


def flatten(value: Any, name: str = "") -> dict[str, Any]:
    """Return every number or Enum member in a record, in order, under a dotted name such as 'first.x'."""
    if not isinstance(value, tuple):
        return {name: value}
    labels = getattr(value, "_fields", range(len(value)))
    return {
        key: leaf
        for label, item in zip(labels, value, strict=True)
        for key, leaf in flatten(item, f"{name}.{label}" if name else str(label)).items()
    }


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """Return the same record, with `function` applied to every number and Enum member in it."""
    if not isinstance(value, tuple):
        return function(value)
    return _rebuilt(type(value), (map_leaves(function, item) for item in value))


def narrowed(record: Any) -> Any:
    """Return the same record with float32 and int32 fields."""
    return cast(type(record), record)


def to_words(record: Any) -> np.ndarray:
    """Return the bits of a record, 32 to a field. Shape (fields,).

    A bool is the float 0.0 or 1.0, an IntEnum is its value, and any other Enum is its member's position.
    """

    def word(leaf: Any) -> int:
        if isinstance(leaf, bool | np.floating):
            return int(np.float32(leaf).view(np.int32))
        return to_int(leaf) if isinstance(leaf, int) else members(leaf).index(leaf)

    return np.array([word(leaf) for leaf in flatten(narrowed(record)).values()], np.int32)


def from_words(kind: Any, words: np.ndarray) -> Any:
    """The reverse of `to_words`. In place of its type, `kind` may be a record that has the same lengths."""
    pairs = zip(words.tolist(), words.view(np.float32), strict=True)

    def leaf(like: Any) -> Any:
        whole, number = next(pairs)
        if isinstance(like, enum.Enum):
            return _member(type(like), whole) if isinstance(like, int) else members(like)[whole]
        return whole if type(like) is int else type(like)(number)

    return map_leaves(leaf, blank(kind) if isinstance(kind, type) else kind)


def blank(kind: Any) -> Any:
    """Return a narrowed record of zeros and first members."""
    return build(kind, itertools.repeat(0))


def blank_like(record: Any) -> Any:
    """Return `blank` of a record's type, with this record's lengths where the annotations leave them open."""
    return map_leaves(lambda old: members(old)[0] if isinstance(old, enum.Enum) else type(old)(0), narrowed(record))


def size(kind: Any) -> int:
    """Return how many numbers a record holds."""
    return len(flatten(blank(kind)))


def for_machine(record: Any) -> Any:
    """Return a narrowed record whose ints are int32 objects, from which a compiler takes its types."""
    return map_leaves(lambda leaf: np.int32(leaf) if type(leaf) is int else leaf, record)
