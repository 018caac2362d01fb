"""A game's records: NamedTuples of floats, ints, bools, Enums, tuples and records, seen as flat lists of numbers."""

import enum
import inspect
import itertools
import re
import typing
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from sims.errors import UserError
from sims.float32.checked import refuse_loss
from sims.float32.scalars import Operator, Value, to_float, to_int

Annotation: TypeAlias = Any  # a field's type: a class, or such as `tuple[float, ...]`
RecordType: TypeAlias = Any  # a NamedTuple class, for which `typing` has no name

CASTS: dict[type, Operator] = {float: to_float, int: to_int, bool: bool}
# Annotations are kept once they are resolved, as a user's helper module leaves sys.modules after it has loaded.
_annotations: weakref.WeakKeyDictionary[type, dict[str, Annotation]] = weakref.WeakKeyDictionary()
_supported: weakref.WeakSet[type] = weakref.WeakSet()


class OpenLength(UserError):
    """An annotation such as `tuple[float, ...]` does not say how many numbers there are."""


def is_record(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def is_enum(kind: object) -> typing.TypeGuard[type[enum.Enum]]:
    return isinstance(kind, type) and issubclass(kind, enum.Enum)


def members(member: enum.Enum) -> tuple[enum.Enum, ...]:
    """Return all the members of this one's Enum."""
    return tuple(type(member))


def annotations(record: RecordType, names: Mapping[str, object] | None = None) -> dict[str, Annotation]:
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


def parts(kind: Annotation, names: Mapping[str, object] | None = None) -> list[Annotation]:
    """Return an annotation and, once each, all those within it."""
    found = [kind]
    for part in found:
        inner = annotations(part, names).values() if is_record(part) else typing.get_args(part)
        found += [item for item in inner if item is not ... and item not in found]
    return found


def unsupported_fields(record: RecordType, names: Mapping[str, object] | None = None) -> dict[str, str]:
    """Return a message for each of a record's own fields that compiled code cannot hold."""

    def is_supported(kind: Annotation) -> bool:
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


def spelled(kind: Annotation) -> str:
    """Return an annotation as its author wrote it, without the names of modules."""
    return re.sub(r"[\w<>]+\.(?!\.)", "", inspect.formatannotation(kind))


def field_types(record: RecordType, names: Mapping[str, object] | None = None) -> dict[str, Annotation]:
    """Return each field's annotation. Raises UserError if compiled code cannot hold the record."""
    if record not in _supported:
        for part in filter(is_record, parts(record, names)):
            for message in unsupported_fields(part, names).values():
                raise UserError(message)
        _supported.add(record)
    return _annotations[record]


def _is_tuple(kind: Annotation) -> bool:
    return (typing.get_origin(kind) or kind) is tuple


def item_types(kind: Annotation, length: int | None = None) -> list[Annotation]:
    """Return the annotation of each item of a record or a tuple. A bare `tuple` holds floats."""
    if is_record(kind):
        return list(field_types(kind).values())
    items = typing.get_args(kind) or (float, ...)
    if items[-1] is ... and length is None:
        raise OpenLength(f"List each item of {spelled(kind)}, as in tuple[int, int].")
    return [items[0]] * (length or 0) if items[-1] is ... else list(items)


def _rebuilt(kind: Annotation, items: Iterator[Value]) -> Value:
    return kind(*items) if is_record(kind) else tuple(items)


def cast(kind: Annotation, value: Value, *, deep: bool = True) -> Value:
    """Return a value as a field with this annotation holds it. Unless `deep`, a record is taken to be cast already."""
    if kind in CASTS:
        return CASTS[kind](value)
    if type(value) is kind and kind is not tuple and not (deep and is_record(kind)):
        return value
    if is_enum(kind):
        return _member(kind, to_int(value)) if issubclass(kind, int) else value
    pairs = zip(item_types(kind, len(value)), value, strict=True)
    return _rebuilt(kind, (cast(item, part, deep=deep) for item, part in pairs))


def _member(kind: type[enum.Enum], value: int) -> Value:
    """An IntEnum's field may hold any int, as in Python."""
    try:
        return kind(value)
    except ValueError:
        return value


@dataclass(frozen=True)
class Constructor:
    """Builds a record from a tuple and casts its fields, so that every branch of a function builds the same type."""

    record: RecordType
    checked: bool = False  # whether to raise if an int field cannot hold what it is given

    def __call__(self, items: tuple[Value, ...]) -> Value:
        built = cast(self.record, items, deep=False)
        if self.checked:
            refuse_loss(self.record.__name__, items, built)
        return built


def build(kind: Annotation, values: Iterator[Value]) -> Value:
    """Return a record from flat `values`, each cast to its field's 32-bit type. An Enum is its member's position."""
    if kind in CASTS:
        return CASTS[kind](next(values))
    if is_enum(kind):
        return tuple(kind)[int(next(values))]
    return _rebuilt(kind, (build(item, values) for item in item_types(kind)))


def flatten(value: Value, name: str = "") -> dict[str, Value]:
    """Return every number or Enum member in a record, in order, under a dotted name such as 'first.x'."""
    if not isinstance(value, tuple):
        return {name: value}
    labels = getattr(value, "_fields", range(len(value)))
    return {
        key: leaf
        for label, item in zip(labels, value, strict=True)
        for key, leaf in flatten(item, f"{name}.{label}" if name else str(label)).items()
    }


def map_leaves(function: Callable[[Value], Value], value: Value) -> Value:
    """Return the same record, with `function` applied to every number and Enum member in it."""
    if not isinstance(value, tuple):
        return function(value)
    return _rebuilt(type(value), (map_leaves(function, item) for item in value))


def narrowed(record: Value) -> Value:
    """Return the same record with float32 and int32 fields."""
    return cast(type(record), record)


def to_words(record: Value) -> np.ndarray:
    """Return the bits of a record, 32 to a field. Shape (fields,).

    A bool is the float 0.0 or 1.0, an IntEnum is its value, and any other Enum is its member's position.
    """

    def word(leaf: Value) -> int:
        if isinstance(leaf, bool | np.floating):
            return int(np.float32(leaf).view(np.int32))
        return to_int(leaf) if isinstance(leaf, int) else members(leaf).index(leaf)

    return np.array([word(leaf) for leaf in flatten(narrowed(record)).values()], np.int32)


def from_words(kind: Annotation, words: np.ndarray) -> Value:
    """The reverse of `to_words`. In place of its type, `kind` may be a record that has the same lengths."""
    pairs = zip(words.tolist(), words.view(np.float32), strict=True)

    def leaf(like: Value) -> Value:
        whole, number = next(pairs)
        if isinstance(like, enum.Enum):
            return _member(type(like), whole) if isinstance(like, int) else members(like)[whole]
        return whole if type(like) is int else type(like)(number)

    return map_leaves(leaf, blank(kind) if isinstance(kind, type) else kind)


def blank(kind: Annotation) -> Value:
    """Return a narrowed record of zeros and first members."""
    return build(kind, itertools.repeat(0))


def blank_like(record: Value) -> Value:
    """Return `blank` of a record's type, with this record's lengths where the annotations leave them open."""
    return map_leaves(lambda old: members(old)[0] if isinstance(old, enum.Enum) else type(old)(0), narrowed(record))


def size(kind: Annotation) -> int:
    """Return how many numbers a record holds."""
    return len(flatten(blank(kind)))


def for_machine(record: Value) -> Value:
    """Return a narrowed record whose ints are int32 objects, from which a compiler takes its types."""
    return map_leaves(lambda leaf: np.int32(leaf) if type(leaf) is int else leaf, record)
