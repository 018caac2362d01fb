"""What a seat does: its buttons, axes and choices.

Engines, replays and exports hold a seat's controls as one number each: a button is 0 or 1, an axis is from -1 to 1,
and a choice is its member's position. `Controls` converts between those numbers and the game's own type.
"""

import enum
import functools
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from sims import fields
from sims.contract import Action, Builder
from sims.errors import UserError
from sims.generated import defined

MAX_CONTROLS = 16
MAX_MEMBERS = 1024
THRESHOLD = 0.5  # a button is down when its number, or a network's output for it, is above this

Value = bool | float | enum.Enum


class Kind(enum.IntEnum):
    BUTTON = 0
    AXIS = 1
    CHOICE = 2


class Control(NamedTuple):
    """One button, axis or choice."""

    name: str
    kind: Kind
    members: tuple[enum.Enum, ...] = ()  # of a choice

    @property
    def outputs(self) -> int:
        """How many of a network's outputs decide it."""
        return len(self.members) or 1

    def value(self, number: float) -> Value:
        """Return what the game gets for this number."""
        if self.kind is Kind.BUTTON:
            return bool(number > THRESHOLD)
        return self.members[int(number)] if self.members else float(number)

    def number(self, value: object) -> float:
        """Return the number for what a bot or a caller gave. Raises ValueError if that is no value of this control."""
        if self.members and isinstance(value, enum.Enum):
            own = type(self.members[0])
            is_twin = type(value) is not own and fields.is_twin(type(value), own)
            return float(self.members.index(own[value.name] if is_twin else value))
        if not isinstance(value, Real | np.bool_) or math.isnan(number := float(value)):
            raise ValueError(value)
        if self.kind is Kind.BUTTON:
            return float(number != 0)
        if self.members and number not in range(len(self.members)):
            raise ValueError(value)
        return number if self.members else min(1.0, max(-1.0, number))

    def random_number(self, draws: random.Random) -> float:
        """Return the number for one of its values, each as likely as the next."""
        return draws.uniform(-1, 1) if self.kind is Kind.AXIS else float(draws.randrange(len(self.members) or 2))

    def __str__(self) -> str:
        if self.members:
            return f"{self.name} (one of {', '.join(member.name for member in self.members[:12])})"
        return self.name if self.kind is Kind.BUTTON else f"{self.name} (from -1 to 1)"


@dataclass(frozen=True)
class Controls:
    """A seat's controls, read from the type that a game gives as `buttons`."""

    type: Any  # a NamedTuple, a dataclass or an Enum
    fields: tuple[Control, ...]

    @classmethod
    def of(cls, kind: object) -> Self:
        if fields.is_enum(kind):
            return cls(kind, (_control(kind.__name__.lower(), kind, kind),))
        if not fields.is_record(kind):
            raise UserError("The game's buttons must be a NamedTuple class, a dataclass or an Enum.")
        found = tuple(_control(name, annotation, kind) for name, annotation in fields.annotations(kind).items())
        if not 1 <= len(found) <= MAX_CONTROLS:
            raise UserError(f"A game has 1 to {MAX_CONTROLS} buttons, and {kind.__name__} has {len(found)}.")
        return cls(kind, found)

    def __len__(self) -> int:
        return len(self.fields)

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(control.name for control in self.fields)

    @functools.cached_property
    def only_buttons(self) -> bool:
        return all(control.kind is Kind.BUTTON for control in self.fields)

    @functools.cached_property
    def is_bare_enum(self) -> bool:
        """Whether the game takes one member of an Enum, and no record."""
        return fields.is_enum(self.type)

    @functools.cached_property
    def output_names(self) -> tuple[str, ...]:
        """A network has an output for each button and axis, and for each member of a choice, as 'move.LEFT'."""
        if self.is_bare_enum:
            return tuple(member.name for member in self.fields[0].members)
        return tuple(
            name for c in self.fields for name in [f"{c.name}.{member.name}" for member in c.members] or [c.name]
        )

    @property
    def idle(self) -> tuple[float, ...]:
        """No button, every axis at 0, and each choice's first member."""
        return (0.0,) * len(self.fields)

    def build(self, numbers: Sequence[float]) -> Action:
        """Return what the game's `step` gets. Numbers past this seat's controls are ignored."""
        return self.builder([float(number) for number in numbers])

    @property
    def builder(self) -> Builder:
        """`build` as a function of its own, for numbers that are floats."""
        return _builder(self)

    def numbers(self, given: Action) -> tuple[float, ...]:
        """Return the numbers for the game's own type, or for a sequence with a value for each control."""
        values: Sequence[object]
        if isinstance(given, tuple | list | Sequence) and not isinstance(given, str):  # The first two are quick.
            values = given
        elif getattr(given, "ndim", 0) == 1:  # an array or a tensor
            values = given.tolist()
        elif self.is_bare_enum:
            values = [given]
        else:
            values = [getattr(given, name, None) for name in self.names]
        try:
            return tuple(control.number(value) for control, value in zip(self.fields, values, strict=True))
        except ValueError:
            raise UserError(f"Give {self.wanted}, not {given!r:.80}.") from None

    @property
    def wanted(self) -> str:
        """What a bot must return, in words."""
        if self.only_buttons:
            return f"{len(self)} true or false values: {', '.join(self.names)}"
        listed = ", ".join(map(str, self.fields))
        return f"a {listed}" if self.is_bare_enum else f"a value for each of: {listed}"


def _control(name: str, annotation: object, owner: type) -> Control:
    if annotation in (bool, int, None):
        return Control(name, Kind.BUTTON)
    if annotation is float:
        return Control(name, Kind.AXIS)
    if not fields.is_enum(annotation):
        raise UserError(
            f"{owner.__name__}.{name} must be a bool (a button), a float (an axis from -1 to 1) or an Enum (a choice)."
        )
    if not 1 <= len(annotation) <= MAX_MEMBERS:
        raise UserError(f"A choice has 1 to {MAX_MEMBERS} members, and {annotation.__name__} has {len(annotation)}.")
    return Control(name, Kind.CHOICE, tuple(annotation))


@functools.lru_cache(maxsize=64)
def _builder(controls: Controls) -> Builder:
    forms = {Kind.BUTTON: f"n[{{0}}] > {THRESHOLD}", Kind.AXIS: "n[{0}]", Kind.CHOICE: "members_{0}[int(n[{0}])]"}
    terms = [forms[control.kind].format(at) for at, control in enumerate(controls.fields)]
    arguments = ", ".join(f"{name}={term}" for name, term in zip(controls.names, terms, strict=True))
    members = {f"members_{at}": control.members for at, control in enumerate(controls.fields)}
    built = terms[0] if controls.is_bare_enum else f"record({arguments})"
    return defined(f"def build(n):\n    return {built}\n", {"record": controls.type, **members})
