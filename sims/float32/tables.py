"""Constant tables that are read at a run-time index, such as tile maps and frame data."""

import dataclasses
import enum
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from sims.float32 import records
from sims.float32.scalars import Value, number

Step = Callable[[Value], Value] | None  # on the way to an item: a constant index or a field; None is a run-time index
Axis = int | tuple[Value, ...]  # the length of a sequence, or the keys of a dict


@dataclasses.dataclass(frozen=True)
class LookupTable:
    """A function from an index for each axis to an item. As in Python, a negative index counts from the end."""

    axes: tuple[Axis, ...]
    items: tuple[Value, ...]  # row by row

    def __call__(self, indices: tuple[Value, ...]) -> Value:
        at = 0
        for axis, index in zip(self.axes, indices, strict=True):
            if isinstance(axis, int):
                if not -axis <= number(index) < axis:
                    raise IndexError(f"index {index} is out of range for a table of {axis}")
                at = at * axis + int(number(index)) % axis
            else:
                keys = [key if isinstance(index, enum.Enum) else number(key) for key in axis]
                if index not in keys:
                    raise KeyError(index)
                at = at * len(axis) + keys.index(index)
        return self.items[at]


def table_of(root: Value, steps: Sequence[Step]) -> LookupTable | None:
    """Return the table of all that these steps can reach, if its rows are of one length and hold only numbers."""
    axes: list[Axis] = []
    values = [root]
    try:
        for step in steps:
            if step:
                values = [step(records.narrowed(v) if records.is_record(type(v)) else v) for v in values]
                continue
            rows = [_row(value) for value in values]
            if len({axis for axis, _ in rows}) != 1 or not rows[0][0]:
                return None
            axes.append(rows[0][0])
            values = [item for _, row in rows for item in row]
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    items = tuple(map(_plain, values))
    leaves = records.flatten(items).values()
    numbers = all(isinstance(leaf, int | float | np.number | np.bool_ | enum.Enum) for leaf in leaves)
    return (
        LookupTable(tuple(axes), items)
        if numbers and len({tuple(records.flatten(item)) for item in items}) == 1
        else None
    )


def _row(value: Value) -> tuple[Axis, list[Value]]:
    if isinstance(value, Mapping) and not hasattr(value, "__missing__"):
        if all(isinstance(key, int | enum.Enum) for key in value):
            keys = sorted(value, key=repr)
            return tuple(keys), [value[key] for key in keys]
    elif isinstance(value, tuple | list | str | range | np.ndarray):
        return len(value), list(records.narrowed(value) if records.is_record(type(value)) else value)
    raise TypeError(value)


def _plain(item: Value) -> Value:
    """Return an item with tuples for its lists, and Python's numbers for an array's."""
    if isinstance(item, np.ndarray | np.generic):
        item = item.tolist()
    return tuple(map(_plain, item)) if type(item) in (tuple, list) else item
