"""The contents of a state of any class, or of an observation, for people to read."""

import enum
import itertools
import textwrap
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Number
from types import ModuleType

import numpy as np

from sims.observations import Observation

_DEEPEST = 16
_TEXT_WIDTH = 64


def state_fields(value: object, name: str, owners: tuple[int, ...] = ()) -> Iterator[tuple[str, object]]:
    """Yield the numbers and texts in a state of any class, under dotted names."""
    if isinstance(value, enum.Enum):
        yield name, value.name
    elif isinstance(value, Number | str | np.generic):
        yield name, value
    elif isinstance(value, set | frozenset):
        yield name, " ".join(sorted(str(getattr(member, "name", member)) for member in value))
    elif id(value) not in owners and len(owners) < _DEEPEST:
        for key, item in _items(value):
            yield from state_fields(item, f"{name}.{getattr(key, 'name', key)}", (*owners, id(value)))


def observation_text(observation: Observation, numbers: Sequence[float], left_out: Sequence[str]) -> str:
    """Return a line for each of an observation's own fields, with all the numbers that it holds."""
    values: dict[str, list[str]] = {}
    for field, number in zip(observation.fields, numbers, strict=False):
        member = field.members[int(number)] if field.members else f"{number:.3g}"
        values.setdefault(field.name.partition(".")[0], []).append(str(getattr(member, "name", member)))
    lines = (f"{name}: {' '.join(own)}" for name, own in values.items() if name not in left_out)
    return "\n".join(textwrap.fill(line, _TEXT_WIDTH, subsequent_indent="  ") for line in lines)


def _items(value: object) -> Iterable[tuple[object, object]]:
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, tuple | list | deque | np.ndarray):
        items = np.atleast_1d(value) if isinstance(value, np.ndarray) else value
        return zip(getattr(value, "_fields", itertools.count()), items, strict=False)
    if callable(value) or isinstance(value, ModuleType):
        return ()
    names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
    return ((name, getattr(value, name, None)) for name in names if not name.startswith("_"))
