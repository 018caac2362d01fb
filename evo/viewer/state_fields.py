"""The contents of a state of any class, or of an observation, for people to read."""

import enum
import itertools
import textwrap
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Number
from types import ModuleType

import numpy as np

from evo.viewer.grids import grid_text
from sims.observations import Field, Observation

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


def observation_text(
    observation: Observation, numbers: np.ndarray, before: np.ndarray, shapes: Mapping[str, tuple[int, ...]],
    left_out: Sequence[str],
) -> str:  # fmt: skip
    """Return each of an observation's own fields: as a grid if it has rows and columns, and else as a line."""
    places: dict[str, list[int]] = {}
    for at, field in enumerate(observation.fields):
        places.setdefault(field.name.partition(".")[0], []).append(at)
    texts = []
    for name, own in places.items():
        if name in left_out:
            continue
        if len(shape := tuple(size for size in shapes.get(name, ()) if size > 1)) in (2, 3):
            texts.append(grid_text(name, numbers[own].reshape(shape), before[own].reshape(shape), _TEXT_WIDTH))
        else:
            words = " ".join(_word(observation.fields[at], float(numbers[at])) for at in own)
            texts.append(textwrap.fill(f"{name}: {words}", _TEXT_WIDTH, subsequent_indent="  "))
    return "\n".join(texts)


def _word(field: Field, number: float) -> str:
    member = field.members[int(number)] if field.members else f"{number:.3g}"
    return str(getattr(member, "name", member))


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
