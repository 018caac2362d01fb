"""What every game has, and what the author of a real-time game writes. Board games are in `sims.board`."""

import dataclasses
import functools
import importlib
import inspect
import math
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from sims import fields
from sims.contract import DRAW as DRAW
from sims.contract import FIRST_WINS as FIRST_WINS
from sims.contract import PLAYING as PLAYING
from sims.contract import SECOND_WINS as SECOND_WINS
from sims.contract import Action, Contract, Rules, Seen, State
from sims.contract import score_of as score_of
from sims.controls import Controls, Kind
from sims.encoding import Encoding, Mirror
from sims.errors import UserError, check_names, choose
from sims.float32 import records
from sims.generators import Generator, top_level_generators
from sims.observations import Observation
from sims.sources import Source
from sims.user_code import Caller, Hung, guard

MAX_MATCH_STEPS = 1_000_000


class NoRules(NamedTuple):
    """For a game with no constants to change."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Game:
    """A game together with the values of its rule constants. Each kind of game turns itself into one `contract`."""

    seeded: ClassVar[bool] = True  # whether a match is a function of its seed and its controls

    name: str
    version: int = 1  # raise it when the rules change, so that older players and replays are told apart
    rules: Rules = field(default_factory=NoRules)  # a flat NamedTuple or dataclass of constants, read at run time
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # the values that a rule may take
    bots: Mapping[str, Callable[..., Action]] = field(default_factory=dict)  # besides those that every game has
    picture: Callable[..., Any] | None = None  # the shapes that show a state
    scale: Mapping[str, float] = field(default_factory=dict)  # what networks multiply an observation by
    margin: Callable[..., float] | None = None  # (rules, final state) -> the first player's lead in points
    reward: Callable[..., float] | None = None  # (rules, final state, seat) -> what training climbs
    traits: Mapping[str, Callable[..., float]] = field(default_factory=dict)  # (obs, controls) -> a style, for `roster`
    symmetric: bool = True  # whether the two seats have equal chances
    training_defaults: Mapping[str, object] = field(default_factory=dict)  # dotted settings that suit the game
    float32: bool = False  # the author accepts 32-bit arithmetic, so that matches can run in SIMD lanes
    wraps: bool = False  # for a stored run from before `float32` had to be asked for: an int that overflows wraps
    engine: str | None = None  # "python" after `--engine python`, which changes the speed and nothing else
    files: tuple[Path, ...] = ()  # set on loading a user's game: its file, then its helpers
    source_hash: str | None = None  # likewise: the hash of those files
    source: Source | None = field(default=None, repr=False)  # likewise

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        """A game from a file, or a built-in one, pickles as that and whatever has been changed since."""
        members = {each.name: getattr(self, each.name) for each in dataclasses.fields(self) if each.init}
        home = self.source or f"sims.games.{self.name}"
        defined = getattr(self.source.module if self.source else sys.modules.get(str(home)), "GAME", None)
        if not isinstance(defined, type(self)):
            return functools.partial(type(self), **members), ()
        rules = {}
        if type(self.rules) is type(defined.rules):  # Its class may have no name to be pickled by.
            rules = _differences(members.pop("rules"), defined.rules, fields.annotations(type(self.rules)))
        return _changed_game, (home, rules, _differences(self, defined, members))

    @functools.cached_property
    def contract(self) -> Contract:
        raise NotImplementedError

    @functools.cached_property
    def in_cpython(self) -> Contract:
        """The contract for CPython to run. It has the arithmetic of the lanes, if the game asks for those."""
        return self.contract.in_float32(checked=not self.wraps) if self.float32 else self.contract

    @functools.cached_property
    def controls(self) -> tuple[Controls, Controls]:
        """What each seat does."""
        raise NotImplementedError

    @functools.cached_property
    def observations(self) -> tuple[Observation, Observation]:
        """What each seat sees."""
        raise NotImplementedError

    @functools.cached_property
    def encoding(self) -> Encoding:
        raise NotImplementedError

    def generators(self) -> tuple[Generator, ...]:
        """Return the random generators that its files keep at their top level. A copy of a match asks its own game."""
        return self._generators

    @functools.cached_property
    def _generators(self) -> tuple[Generator, ...]:
        return top_level_generators(getattr(self, each.name) for each in dataclasses.fields(self) if each.init)

    @property
    def seats_differ(self) -> bool:
        """Whether each seat has an observation and controls of its own."""
        return False

    @property
    def has_even_seats(self) -> bool:
        """Whether both seats have the same view, controls and chances."""
        return self.symmetric and not self.seats_differ

    @property
    def takes_turns(self) -> bool:
        """Whether one seat acts in a step, and the other waits."""
        return self.contract.to_move is not None

    @property
    def has_mask(self) -> bool:
        """Whether an observation can forbid a control."""
        return any(head.legal is not None for head in self.encoding.heads)

    @property
    def inputs(self) -> int:
        """How many numbers a network sees."""
        return len(self.encoding.inputs)

    @property
    def outputs(self) -> int:
        """How many numbers a network answers with."""
        return len(self.encoding.output_names)

    @property
    def rule_values(self) -> dict[str, Any]:
        """The rule constants that are numbers, by name. Only these are stored, and can be changed."""
        return {name: getattr(self.rules, name) for name in self.rule_types()}

    def allowed(self, controls: Sequence[float], seen: Sequence[float], seat: int) -> list[float]:
        """Return a seat's controls, with the first legal member for a forbidden one, and no forbidden button down."""
        allowed = list(controls)
        for head in self.encoding.heads:
            if head.legal is not None and head.seat in (None, seat):
                legal = [member for member in range(head.size) if seen[head.legal + member]]
                if not legal or (head.kind is Kind.CHOICE and allowed[head.control] not in legal):
                    allowed[head.control] = float(min(legal, default=0))
        return allowed

    def rule_types(self) -> dict[str, type]:
        hints = fields.annotations(type(self.rules)).items()
        return {
            name: hint if isinstance(hint, type) else float for name, hint in hints if hint in (None, *records.CASTS)
        }

    def with_rules(self, changes: Mapping[str, Any]) -> Self:
        """The same game with other rule constants, given as numbers or as text."""
        kinds = self.rule_types()
        values = {}
        for typed, value in changes.items():
            name = choose(f"rule of {self.name}", typed, kinds)
            values[name] = self._rule_value(name, kinds[name], value)
        return replace(self, rules=fields.replaced(self.rules, values)) if values else self

    def _first_observation(self, ask: Callable[[], object]) -> object:
        """Return what `ask` observes at the start of a match. It shows the lengths that annotations leave open."""
        with guard():
            (caller := _FirstCaller()).enter_seeded(0, 0)
            try:
                return ask()
            except Hung as error:
                raise caller.blame(error) from error

    def _check_members(self, **parameters: str) -> None:
        """Refuse a wrong name or rule, or a function that cannot take these parameters."""
        if not (isinstance(self.name, str) and self.name.strip()):
            raise UserError(f"The game's name must be some text, not {self.name!r}.")
        if not (isinstance(self.bots, Mapping) and all(map(callable, self.bots.values()))):
            raise UserError('`bots` must be a dict of functions by their names, as bots={"chaser": chaser}.')
        for role in ("ranges", "scale", "traits", "training_defaults"):
            if not isinstance(getattr(self, role), Mapping):
                raise UserError(f"`{role}` must be a dict, not {getattr(self, role)!r:.60}.")
        kinds = self.rule_types()
        check_names("rule", self.ranges, kinds)
        for name, value in self.rule_values.items():
            if isinstance(value, str):
                raise UserError(f"rules.{name} must be a number, not {value!r}.")
            self._rule_value(name, kinds[name], value)
        for role, names in parameters.items():
            function = getattr(self, role)
            if function is None and self.__dataclass_fields__[role].default is None:
                continue
            try:
                inspect.signature(function).bind(*names.split(", "))
            except (TypeError, ValueError):
                raise UserError(f"The game's `{role}` must be a function such as def {role}({names}).") from None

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


@dataclass(frozen=True, kw_only=True, eq=False)
class RealTimeGame(Game):
    """Both players act at once, step after step. Seat 0 is the first player and seat 1 the second."""

    state: type
    observation: object  # a NamedTuple or a dataclass, or a pair with one for each seat
    buttons: object  # likewise, or an Enum
    start: Callable[[Rules, int], State]  # from a seed
    observe: Callable[[Rules, State, int], Seen]  # for a seat
    step: Callable[[Rules, State, Action, Action], State]  # with the first player's buttons, then the second's
    outcome: Callable[..., int]  # (rules, state) -> PLAYING, FIRST_WINS, SECOND_WINS or DRAW
    practice: Callable[[Rules, int], State] | None = None  # a state from the thick of a match, for training
    mirror: Mirror | None = None
    legal: str | None = None  # the observation that has a flag for each member of each choice: may it be taken?
    never_none: bool = False  # for a stored run from before an observation could be None: it has no presence flags
    steps_per_second: float = 30.0
    keys: tuple[tuple[str, ...], ...] = ()  # for each of two people, a key name for each button
    position: tuple[str, str] | None = None  # the observations that say where a player is
    defeat: Callable[..., str] | None = None  # (rules, every state of a lost match, loser's seat) -> how it lost

    def __post_init__(self) -> None:
        if not isinstance(self.state, type):
            raise UserError("The game's state must be a class, such as a NamedTuple or a dataclass.")
        if not fields.is_record(type(self.rules)):
            raise UserError("The game's rules must be a NamedTuple or a dataclass with its values, as rules=Rules().")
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
        check_names("observation", self.position or (), {name: 0 for seen in self.observations for name in seen.names})
        _ = self.encoding

    @property
    def seats_differ(self) -> bool:
        return isinstance(self.observation, tuple | list) or isinstance(self.buttons, tuple | list)

    @functools.cached_property
    def controls(self) -> tuple[Controls, Controls]:
        first, second = map(Controls.of, _for_each_seat(self.buttons))
        return first, second

    @functools.cached_property
    def observations(self) -> tuple[Observation, Observation]:
        kinds = _for_each_seat(self.observation)
        first = Observation.of(kinds[0], lambda: self._seen_first(0))
        second = Observation.of(kinds[1], lambda: self._seen_first(1)) if self.seats_differ else first
        return (first.never_none(), second.never_none()) if self.never_none else (first, second)

    @functools.cached_property
    def encoding(self) -> Encoding:
        return self._encoding(self.legal)

    @functools.cached_property
    def contract(self) -> Contract:
        (first, second), (first_seen, second_seen) = self.controls, self.observations
        return Contract(
            rules=self.rules,
            start=self.start,
            observe=self.observe,
            step=self.step,
            outcome=self.outcome,
            builders=(first.builder, second.builder),
            flatteners=(first_seen.flatten, second_seen.flatten),
            practice=self.practice,
            margin=self.margin,
            reward=self.reward,
        )

    def _encoding(self, legal: str | None, unseen: tuple[str, ...] = ()) -> Encoding:
        seats = list(zip(self.observations, self.controls, strict=True))
        return Encoding.of(seats[: 1 + self.seats_differ], self.scale, self.mirror, legal, unseen)

    def _seen_first(self, seat: int) -> object:
        return self._first_observation(lambda: self.observe(self.rules, self.start(self.rules, 0), seat))


class _FirstCaller(Caller):
    def blame(self, error: BaseException) -> UserError:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return UserError(f"The game hangs at the start of a match: {frame.filename}, line {frame.lineno}: {error}.")


def _differences(changed: object, original: object, names: Iterable[str]) -> dict[str, object]:
    return {name: getattr(changed, name) for name in names if getattr(changed, name) is not getattr(original, name)}


def _changed_game(home: Source | str, rules: dict[str, object], changes: dict[str, Any]) -> Game:
    game: Game = (importlib.import_module(home) if isinstance(home, str) else home.module).GAME
    if isinstance(home, Source):
        changes |= {"files": home.files}
    changes = ({"rules": fields.replaced(game.rules, rules)} if rules else {}) | changes
    return replace(game, **changes) if changes else game


def _for_each_seat(given: object) -> tuple[object, object]:
    if isinstance(given, tuple | list) and len(given) != 2:
        raise UserError(f"Give one type for both seats, or a pair with one for each, not {len(given)} of them.")
    return (given[0], given[1]) if isinstance(given, tuple | list) else (given, given)
