"""Gymnasium's spaces as the fields of an observation or of a seat's controls."""

import enum
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sims.errors import UserError, import_extra
from sims.fields import is_enum
from sims.outside.game import MASK, check_controls, check_observations, choice, numbers, refuse_pixels

Space: TypeAlias = Any  # one of Gymnasium's, which may not be installed
Sample: TypeAlias = Any  # a value in a space, or a mask for one: a number, an array, or a dict or tuple of these

_FREE = 2  # In Gymnasium's masks of a MultiBinary, this leaves a button free, and 1 holds it down.
_SMALLEST_IMAGE = 64  # bytes; anything smaller is taken for a board


class Part(NamedTuple):
    """A space that holds no others."""

    name: str
    path: tuple[str | int, ...]  # the keys that lead to it
    space: Space

    def within(self, value: Sample) -> Sample:
        for key in self.path:
            value = value[key]
        return value


def parts_of(space: Space, name: str, path: tuple[str | int, ...] = ()) -> Iterator[Part]:
    spaces = import_extra("gymnasium.spaces", "zoo")
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, inner in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from parts_of(inner, key if isinstance(key, str) and not path else f"{name}_{key}", (*path, key))
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        yield Part(name, path, space)
    else:
        raise UserError(
            f"The space of '{name}' is {space!r:.60}. It must be a Box, Discrete, MultiDiscrete or MultiBinary, "
            "or a Dict or Tuple of these."
        )


def _choices(part: Part) -> list[type[enum.IntEnum]]:
    """Return an IntEnum for each number of a Discrete or a MultiDiscrete, and none for the other spaces."""
    space = part.space
    if not hasattr(space, "start"):
        return []
    sizes, starts = np.ravel(space.nvec if space.shape else space.n).tolist(), np.ravel(space.start).tolist()
    return [choice(part.name, size, start) for size, start in zip(sizes, starts, strict=True)]


def _size(part: Part) -> int:
    return math.prod(part.space.shape)


def _outside(part: Part, flat: list[Sample]) -> UserError:
    return UserError(f"The environment's '{part.name}' is {flat!r:.80}, which is not in its space, {part.space!r:.80}")


def _annotation(part: Part, choices: list[type[enum.IntEnum]]) -> object:
    if not choices:
        return numbers(_size(part))
    return tuple.__class_getitem__(tuple(choices)) if part.space.shape else choices[0]


class ObservationSpace:
    """An agent's observation, without its action mask."""

    def __init__(self, space: Space):
        self._parts = [part for part in parts_of(space, "observation") if part.path[:1] != (MASK,)]
        for name, _, own in self._parts:
            is_bytes = own.dtype == np.uint8 and np.max(getattr(own, "high", 0)) == 255
            if is_bytes and len(own.shape) > 1 and math.prod(own.shape) >= _SMALLEST_IMAGE:
                raise refuse_pixels(name, own.shape)
        check_observations(sum(map(_size, self._parts)))
        self._choices = [_choices(part) for part in self._parts]
        self.shapes: list[tuple[int, ...]] = [tuple(part.space.shape) for part in self._parts]
        self.fields = [
            (part.name, _annotation(part, own)) for part, own in zip(self._parts, self._choices, strict=True)
        ]

    def read(self, observation: Sample) -> list[Sample]:
        """Return a value for each field."""
        values: list[Sample] = []
        for part, choices in zip(self._parts, self._choices, strict=True):
            flat = np.asarray(part.within(observation)).ravel().tolist()
            if len(flat) != _size(part):
                raise _outside(part, flat)
            if choices:
                try:
                    flat = [kind(value) for kind, value in zip(choices, flat, strict=True)]
                except ValueError:
                    raise _outside(part, flat) from None
            values.append(flat[0] if choices and not part.space.shape else flat)
        return values

    @property
    def remarks(self) -> list[str]:
        """How to make an export's `obs` of the environment's observation, where the two differ."""
        shifted = [part for part in self._parts if np.any(getattr(part.space, "start", 0))]
        return [f"for {part.name}, give the value minus {part.space.start}" for part in shifted]

    def blank(self) -> list[Sample]:
        """Return what an agent sees before it has joined."""
        firsts = ([next(iter(kind)) for kind in choices] for choices in self._choices)
        return [
            own[0] if own and not part.space.shape else own or [0.0] * _size(part)
            for part, own in zip(self._parts, firsts, strict=True)
        ]


class ActionSpace:
    """An agent's action: a choice for each discrete number, a button for each binary one, an axis for each of a Box."""

    def __init__(self, space: Space, first_mask: Sample = None):
        self._parts = list(parts_of(space, "action"))
        check_controls(sum(map(_size, self._parts)))
        self.fields: list[tuple[str, object]] = []
        for part in self._parts:
            choices = _choices(part)
            kinds: list[type] = [*choices] or [float if hasattr(part.space, "low") else bool] * _size(part)
            self.fields += [(f"{part.name}_{at}" if len(kinds) > 1 else part.name, k) for at, k in enumerate(kinds)]
        self._build = _builder(space)
        self._masked = [part for part in self._parts if not hasattr(part.space, "low")]
        members, buttons = sum(len(k) for _, k in self.fields if is_enum(k)), sum(k is bool for _, k in self.fields)
        try:
            first_flags = [] if first_mask is None else self._flags(first_mask)
        except LookupError:
            first_flags = []
        self.masks_buttons = bool(buttons) and len(first_flags) == members + buttons
        self._forces = _FREE in first_flags
        self._masked = [part for part in self._masked if self.masks_buttons or _choices(part)]
        self._cuts: list[tuple[int, list[enum.Enum], int]] = []  # a control, its members, and its first flag
        self.first_legal: list[int] = []
        for at, (_, kind) in enumerate(self.fields):
            if is_enum(kind) or (kind is bool and self.masks_buttons):
                self._cuts.append((at, list(kind) if is_enum(kind) else [], len(self.first_legal)))
                self.first_legal += [1, *[0] * (len(kind) - 1)] if is_enum(kind) else [0]
        self.all_legal = [_FREE if self._forces else 1] * len(self.first_legal)

    def build(self, controls: Sequence[Sample], flags: Sequence[int] = ()) -> Sample:
        """Return the environment's action. A member that `flags` forbids becomes the first legal one."""
        controls = list(controls)
        for at, members, first in self._cuts if flags else ():
            if not members:
                is_forced = flags[first] == 1 and (self._forces or _FREE in flags)
                controls[at] = is_forced or bool(controls[at] and flags[first])
            elif not flags[first + controls[at] - members[0].value]:
                controls[at] = next(itertools.compress(members, flags[first:]))
        return self._build(iter(controls))

    def legal(self, mask: Sample) -> list[int]:
        """Return a flag for each member of each choice, and each masked button. A choice keeps a legal member."""
        if mask is None:
            return self.all_legal
        if len(flags := self._flags(mask)) != len(self.all_legal):
            raise UserError(
                f"The {MASK} has {len(flags)} flags. It needs one for each value of each discrete action, "
                f"which is {len(self.all_legal)}"
            )
        for _, members, first in self._cuts:
            flags[first] = flags[first] or (bool(members) and not any(flags[first : first + len(members)]))
        return flags

    def _flags(self, mask: Sample) -> list[Sample]:
        by_part = isinstance(mask, Mapping) or (isinstance(mask, tuple) and len(mask) == len(self._parts) > 1)
        return _flat([part.within(mask) for part in self._masked] if by_part else mask)

    @property
    def remarks(self) -> list[str]:
        """How to make the environment's action of an export's answer, where the two differ."""
        told, names = [], (name for name, _ in self.fields)
        for part in self._parts:
            own, space = list(itertools.islice(names, _size(part))), part.space
            if hasattr(space, "start"):
                starts = zip(own, np.ravel(space.start).tolist(), strict=True)
                told += [f"{name} is the answer {'+-'[start < 0]} {abs(start)}" for name, start in starts if start]
            elif hasattr(space, "low"):
                ranges = zip(own, *(np.ravel(end).tolist() for end in _bounds(space)), strict=True)
                whole = ", rounded" * (space.dtype.kind != "f")
                for name, low, high in ranges:
                    reach = (high - low + bool(whole)) / 2
                    form = (
                        f"{name} is {(low + high) / 2:g} + {reach:g} times the answer{whole}, from {low:g} to {high:g}"
                    )
                    told += [form] * ((low, high, whole) != (-1, 1, ""))
        return told + ["a button whose flag in the mask is 1, and not 2, must be down"] * self._forces


def _flat(mask: Sample) -> list[Sample]:
    if isinstance(mask, tuple | list):
        return [flag for inner in mask for flag in _flat(inner)]
    return list(np.asarray(mask).ravel().tolist())


def _bounds(box: Space) -> tuple[np.ndarray, np.ndarray]:
    """An end without a bound is put at 2 from the other one, or at -1 and 1 if both are missing."""
    low, high = box.low.astype(float), box.high.astype(float)
    low = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - 2, -1))
    return low, np.where(np.isfinite(high), high, low + 2)


def _builder(space: Space) -> Callable[[Iterator[Sample]], Sample]:
    """Return the function that takes this space's controls from an iterator, and makes its action."""
    if isinstance(inner := getattr(space, "spaces", None), Mapping):
        by_key = {key: _builder(each) for key, each in inner.items()}
        return lambda controls: {key: build(controls) for key, build in by_key.items()}
    if inner is not None:
        in_order = [_builder(each) for each in inner]
        return lambda controls: tuple([build(controls) for build in in_order])
    shape, size = space.shape, math.prod(space.shape)
    if not hasattr(space, "low"):
        if not shape:
            return lambda controls: int(next(controls))
        return lambda controls: np.fromiter(controls, space.dtype, size).reshape(shape)
    low, high = _bounds(space)
    centre, reach, whole = (low + high) / 2, (high - low) / 2, space.dtype.kind != "f"

    def scaled(controls: Iterator[Sample]) -> np.ndarray:
        axes = np.fromiter(controls, float, size).reshape(shape)
        # Half a step more at each end gives every whole number the same share of the axis.
        values = np.rint(centre + (reach + 0.5) * axes) if whole else centre + reach * axes
        return np.asarray(np.minimum(np.maximum(values, low), high), space.dtype)

    return scaled
