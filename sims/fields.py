"""The fields of a NamedTuple or a dataclass, read in one way."""

import dataclasses
import enum
import typing
from collections.abc import Mapping
from typing import TypeGuard, TypeVar

from sims.float32 import records

Record = TypeVar("Record")

is_enum = records.is_enum


def is_record(kind: object) -> TypeGuard[type]:
    return isinstance(kind, type) and (records.is_record(kind) or dataclasses.is_dataclass(kind))


def is_twin(kind: type[enum.Enum], other: type[enum.Enum]) -> bool:
    """Return whether two Enums are one definition, which a second import of its file makes a class of its own."""
    return kind.__name__ == other.__name__ and list(kind.__members__) == list(other.__members__)


def annotations(kind: type, extras: bool = False) -> dict[str, object]:
    """Return each field's annotation, in order, or None for a field that has none. `extras` keeps `Annotated`."""
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind) if field.init]
    else:
        names = list(getattr(kind, "_fields", ()))
    try:
        hints = typing.get_type_hints(kind, include_extras=extras)
    except NameError as error:
        hints = records.annotations(kind) if records.is_record(kind) else _plain_hints(kind, error, extras)
    return {name: hints.get(name) for name in names}


def _plain_hints(kind: type, error: NameError, extras: bool) -> dict[str, object]:
    """Return a dataclass's annotations. A helper's module is forgotten, but its names live on in `__init__`."""
    try:
        names = getattr(vars(kind).get("__init__"), "__globals__", {})
        return typing.get_type_hints(kind, names, include_extras=extras)
    except NameError:
        raise error from None


def replaced(record: Record, values: Mapping[str, object]) -> Record:
    """Return a copy of the record with these fields changed."""
    if dataclasses.is_dataclass(record) and not isinstance(record, type):
        return dataclasses.replace(record, **values)
    return record._replace(**values)  # type: ignore[attr-defined]
