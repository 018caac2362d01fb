"""What every game has, and the contract of a real-time game. Board games are in `sims.board`."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Self

from sims import records
from sims.errors import UserError, choose

PLAYING, FIRST_WINS, SECOND_WINS, DRAW = 0, 1, 2, 3

MAX_BUTTONS = 16
MAX_OBSERVATIONS = 1024
MAX_MATCH_STEPS = 1_000_000


class NoRules(NamedTuple):
    """For a game with no constants to change."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Game:
    """A game together with the values of its rule constants."""

    name: str
    version: int = 1  # raise it when the rules change, so that older players and replays are told apart
    rules: Any = field(default_factory=NoRules)  # a flat NamedTuple of constants, read at run time
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # the values that a rule may take
    bots: Mapping[str, Callable[..., Any]] = field(default_factory=dict)  # besides those that every game has
    picture: Callable[..., Any] | None = None  # the shapes that show a state
    files: tuple[Path, ...] = ()  # set on loading a user's game: its file, then its helpers
    source_hash: str | None = None  # likewise: the hash of those files

    @property
    def inputs(self) -> int:
        """How many numbers a network sees."""
        raise NotImplementedError

    @property
    def outputs(self) -> int:
        """How many numbers a network answers with."""
        raise NotImplementedError

    def with_rules(self, changes: Mapping[str, Any]) -> Self:
        """The same game with other rule constants, given as numbers or as text."""
        kinds = records.field_types(type(self.rules))
        values = {}
        for typed, value in changes.items():
            name = choose(f"rule of {self.name}", typed, kinds)
            values[name] = self._rule_value(name, kinds[name], value)
        return replace(self, rules=self.rules._replace(**values))

    def _check_members(self, **parameters: str) -> None:
        """Refuse a wrong name or rule, or a function that cannot take these parameters."""
        if not (isinstance(self.name, str) and self.name.strip()):
            raise UserError(f"The game's name must be some text, not {self.name!r}.")
        kinds = records.field_types(type(self.rules))
        _check_names("rule", self.ranges, kinds)
        for name, value in self.rules._asdict().items():
            if isinstance(value, str):
                raise UserError(f"rules.{name} must be a number, not {value!r}.")
            self._rule_value(name, kinds[name], value)
        for role, names in parameters.items():
            function = getattr(self, role)
            if function is None and self.__dataclass_fields__[role].default is None:
                continue
            try:
                inspect.signature(function).bind(*names.split(", "))
                compilable = inspect.isfunction(getattr(function, "py_func", function))
            except (TypeError, ValueError):
                compilable = False
            if not compilable:
                raise UserError(f"The game's `{role}` must be a function such as def {role}({names}).")

    def _rule_value(self, name: str, kind: type, value: Any) -> Any:
        if kind is bool and str(value).lower() in ("true", "false"):
            return str(value).lower() == "true"
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            raise UserError(f"rules.{name} must be a number, not {value!r}.") from None
        if not math.isfinite(number):
            raise UserError(f"rules.{name} must be a finite number, not {number}.")
        if kind is not float and number != int(number):
            raise UserError(f"rules.{name} must be a whole number, not {value}.")
        low, high = self.ranges.get(name, (-1e30, 1e30) if kind is float else (-(2**31), 2**31 - 1))
        if not low <= number <= high:
            raise UserError(f"rules.{name} must be from {low:g} to {high:g}, not {value}.")
        return kind(number)


@dataclass(frozen=True)
class Mirror:
    """A left-right symmetry. Networks always see the world from the side where `when_negative` is not negative."""

    when_negative: str  # an observation
    negate: tuple[str, ...]  # the observations that change sign
    swap: tuple[tuple[str, str], ...] = ()  # the buttons that trade places

    def __post_init__(self) -> None:
        if isinstance(self.negate, str) or any(isinstance(pair, str) or len(pair) != 2 for pair in self.swap):
            raise UserError('A Mirror takes tuples, with their commas: negate=("x",), swap=(("left", "right"),).')


@dataclass(frozen=True, kw_only=True, eq=False)
class RealTimeGame(Game):
    """Both players hold buttons at once, step after step. Seat 0 is the first player and seat 1 the second."""

    state: Any  # these three are NamedTuple types
    observation: Any
    buttons: Any
    start: Callable[..., Any]  # (rules, seed) -> state
    observe: Callable[..., Any]  # (rules, state, seat) -> observation
    step: Callable[..., Any]  # (rules, state, first player's buttons, second player's buttons) -> state
    outcome: Callable[..., int]  # (rules, state) -> PLAYING, FIRST_WINS, SECOND_WINS or DRAW
    practice: Callable[..., Any] | None = None  # (rules, seed) -> a state from the thick of a match, for training
    margin: Callable[..., float] | None = None  # (rules, final state) -> the first player's lead in points
    reward: Callable[..., float] | None = None  # (rules, final state, seat) -> what training climbs
    scale: Mapping[str, float] = field(default_factory=dict)  # what networks multiply an observation by
    mirror: Mirror | None = None
    symmetric: bool = True  # whether the two seats have equal chances
    steps_per_second: float = 30.0
    keys: tuple[tuple[str, ...], ...] = ()  # for each of two people, a key name for each button
    position: tuple[str, str] | None = None  # the observations that say where a player is
    defeat: Callable[..., str] | None = None  # (rules, every state of a lost match, loser's seat) -> how it lost

    def __post_init__(self) -> None:
        for role in ("state", "observation", "buttons"):
            if not records.is_record(getattr(self, role)):
                raise UserError(f"The game's {role} must be a NamedTuple class.")
        records.field_types(self.state)
        if not records.is_record(type(self.rules)):
            raise UserError("The game's rules must be a NamedTuple with its values, such as rules=Rules().")
        for flat in (type(self.rules), self.observation, self.buttons):
            if not set(records.field_types(flat).values()) <= set(records.CASTS):
                raise UserError(f"Every field of {flat.__name__} must be a float, an int or a bool.")
        if not (1 <= self.inputs <= MAX_OBSERVATIONS and 1 <= self.outputs <= MAX_BUTTONS):
            raise UserError(f"A game has 1 to {MAX_OBSERVATIONS} observations and 1 to {MAX_BUTTONS} buttons.")
        self._check_members(
            start="rules, seed", observe="rules, state, seat", step="rules, state, first, second",
            outcome="rules, state", margin="rules, state", reward="rules, state, seat", practice="rules, seed",
        )  # fmt: skip
        for name, factor in (*self.scale.items(), ("steps_per_second", self.steps_per_second)):
            if not (isinstance(factor, Real) and abs(factor) < 1e38):
                raise UserError(f"The value for '{name}' must be a finite number, not {factor!r}.")
        if not 0 < self.steps_per_second <= 10_000:
            raise UserError(f"steps_per_second must be above 0 and at most 10,000, not {self.steps_per_second}.")
        if any(isinstance(keys, str) for keys in self.keys):
            raise UserError("`keys` needs, for each person, a tuple with a key for each button.")
        if not isinstance(self.mirror, Mirror | None):
            raise UserError('`mirror` must be a Mirror, such as Mirror("x", negate=("x", "vx")).')
        mirrored = (self.mirror.when_negative, *self.mirror.negate) if self.mirror else ()
        swapped = [button for pair in self.mirror.swap for button in pair] if self.mirror else []
        _check_names("observation", (*self.scale, *mirrored, *(self.position or ())), self.observation._fields)
        _check_names("button", swapped, self.buttons._fields)

    @property
    def inputs(self) -> int:
        return len(self.observation._fields)

    @property
    def outputs(self) -> int:
        return len(self.buttons._fields)


def _check_names(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if (right := choose(kind, str(name), known)) != name:
            raise UserError(f"Unknown {kind} '{name}'. Did you mean '{right}'?")
