"""What the author of a game of turns writes: a board, dice or cards."""

import contextlib
import enum
import functools
import inspect
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sims import fields
from sims.board_contract import RESIGN as RESIGN
from sims.board_contract import BoardFunctions, board_contract
from sims.board_states import Nesting, digest_of, numbers_in, shape_of
from sims.board_text import fields_text
from sims.contract import DRAW, PLAYING, Contract, Rules, Seen, State
from sims.controls import Control, Controls, Kind
from sims.encoding import Encoding
from sims.errors import UserError
from sims.flattening import Shape
from sims.game import Game, NoRules
from sims.observations import MAX_OBSERVATIONS, Branch, Field, Observation
from sims.openings import Opener, no_opening, opener
from sims.states import copied

MAX_MOVES = 1024
MAX_PLIES = 2000
MAX_LOOKAHEAD = 12
_LONGEST_BOARD = 200
_NUMBERS = (float, int, Real, np.bool_)
_TRIAL_MATCHES, _TRIAL_CALLS = 4, 20_000
_FLOAT32_MAX = float(np.finfo(np.float32).max)


class WrongAnswer(UserError):
    """One of a game's functions returned what the contract does not allow."""


class BoardRules(NamedTuple):
    """The constants of every game that has `encode`. One with more of them repeats these two in its own record."""

    opening: int = 2  # a match starts with up to this many random moves
    lookahead: int = 0  # above 0, networks rate positions, not moves, and search this many moves ahead


class Symmetry(NamedTuple):
    """Another way to look at the board. Input `i` is then `features[i]`, and output `j` rates `moves[j]`."""

    features: Sequence[int]
    moves: Sequence[int]


@dataclass(frozen=True, kw_only=True, eq=False)
class BoardGame(Game):
    """A game of turns. Seat 0 moves first and the seats alternate, unless `to_move` says whose turn it is.

    What a seat sees is given in one of two ways. With `features` and `encode`, both seats see everything and nothing
    is left to chance. With `observation` and `observe`, `start` and `play` may draw from `random`, and a seat may have
    secrets. Only `outcome`, `margin`, `reward`, `text` and `picture` are asked about a finished game.
    """

    rules: Rules = None  # BoardRules() with `encode`, and none with `observe`
    state: type
    moves: Any  # how many there are, numbered from 0; or an Enum, which then goes to `members` and leaves its length
    members: tuple[enum.Enum, ...] = field(default=(), repr=False)
    start: Callable[..., State]  # (rules) -> state
    legal: Callable[..., bool]  # (rules, state, move) -> whether it may be played; one must be
    play: Callable[..., State]  # (rules, state, legal move) -> state; it may change the one that it is given
    outcome: Callable[..., int]  # (rules, state) -> PLAYING, FIRST_WINS, SECOND_WINS or DRAW
    features: int = 0  # how many numbers `encode` gives for a position
    encode: Callable[..., float] | None = None  # (rules, state, feature) -> that input, as the side to move sees it
    observation: type | None = None  # a NamedTuple or a dataclass
    observe: Callable[..., Seen] | None = None  # (rules, state, seat) -> observation
    hidden: bool | None = None  # whether no player may read the state; by default, whether the game has `observe`
    redeal: Callable[..., State] | None = None  # (rules, state, seat) -> the state, with what it cannot see drawn again
    to_move: Callable[..., int] | None = None  # (rules, state) -> the seat whose turn it is, 0 or 1
    longest: int = 0  # no game has more moves than this (default: 200 with `encode`, and MAX_PLIES with `observe`)
    key: Callable[..., int] | None = None  # (rules, state) -> a number that no other position has
    order: Callable[..., int] | None = None  # (rules, state, legal move) -> higher for moves to search sooner
    evaluate: Callable[..., float] | None = None  # (rules, state) -> how good it looks for the side to move
    symmetries: Sequence[Symmetry] = ()  # a network's outputs are summed over the board as it is and these
    notation: Sequence[str] = ()  # each move's name (default: 1, 2, 3, ...)
    feature_names: Sequence[str] = ()  # for showing a network (default: 1, 2, 3, ...)
    view: Callable[..., Sequence[float]] | None = None  # (rules, state, seat) -> all features, as that seat sees them
    text: Callable[..., str] | None = None  # (rules, state), and optionally a seat -> the board, for a terminal

    def __post_init__(self) -> None:
        if not isinstance(self.state, type):
            raise UserError("A board game's state must be a class, such as a NamedTuple of ints.")
        self._fill_in()
        self._check_how_it_is_seen()
        for name, limit in (("moves", MAX_MOVES), ("features", MAX_OBSERVATIONS), ("longest", MAX_PLIES)):
            is_needed = name != "features" or self.encode
            if is_needed and not (type(getattr(self, name)) is int and 1 <= getattr(self, name) <= limit):
                raise UserError(f"A board game's `{name}` must be a whole number from 1 to {limit}.")
        names = tuple(self.notation) or tuple(member.name for member in self.members)
        names = names or tuple(str(move + 1) for move in range(self.moves))
        usable = {name.lower() for name in names if isinstance(name, str) and name and not set(name) & set(" \t,#")}
        if not len(usable) == len(names) == self.moves:
            raise UserError(f"`notation` needs {self.moves} different names, with no space, comma or # in them.")
        object.__setattr__(self, "notation", names)
        features = tuple(self.feature_names) or tuple(str(feature + 1) for feature in range(self.features))
        if len(features) != self.features:
            raise UserError(f"`feature_names` needs {self.features} names, not {len(features)}.")
        object.__setattr__(self, "feature_names", features)
        symmetries = tuple(Symmetry(tuple(features), tuple(moves)) for features, moves in self.symmetries)
        if any(list(map(sorted, view)) != [[*range(self.features)], [*range(self.moves)]] for view in symmetries):
            raise UserError("Each Symmetry must list every feature once and every move once, counted from 0.")
        object.__setattr__(self, "symmetries", symmetries)
        limits = {"opening": (0, self.longest), "lookahead": (0, MAX_LOOKAHEAD)} if self.encode else {}
        object.__setattr__(self, "ranges", limits | dict(self.ranges))
        self._check_members(
            start="rules", legal="rules, state, move", play="rules, state, move", outcome="rules, state",
            encode="rules, state, feature", key="rules, state", order="rules, state, move", evaluate="rules, state",
            to_move="rules, state", view="rules, state, seat", observe="rules, state, seat", margin="rules, state",
            redeal="rules, state, seat", reward="rules, state, seat",
        )  # fmt: skip
        _ = self.encoding

    def _fill_in(self) -> None:
        """Set the members whose defaults depend on the others."""
        values: dict[str, object] = {"longest": self.longest or (MAX_PLIES if self.observe else _LONGEST_BOARD)}
        if fields.is_enum(self.moves):
            values |= {"members": tuple(self.moves), "moves": len(self.moves)}
        if self.rules is None:
            values["rules"] = NoRules() if self.observe else BoardRules()
        if self.hidden is None:
            values["hidden"] = self.observe is not None
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check_how_it_is_seen(self) -> None:
        if bool(self.encode) == bool(self.observe) or (self.observe is None) != (self.observation is None):
            raise UserError("A board game needs either `features` and `encode`, or `observation` and `observe`.")
        if self.float32:
            raise UserError("float32 is for real-time games. A board game always has Python's arithmetic.")
        kinds = self.rule_types() if fields.is_record(type(self.rules)) else None
        if self.observe and kinds is None:
            raise UserError("The game's rules must be a NamedTuple or a dataclass with its values, as rules=Rules().")
        if self.encode and any((kinds or {}).get(name) is not int for name in BoardRules._fields):
            raise UserError(
                "A board game's rules must be BoardRules(...), or a NamedTuple or dataclass with the fields "
                "`opening: int` and `lookahead: int = 0`."
            )
        others = ("hidden", "redeal", "scale") if self.encode else ("features", "feature_names", "symmetries", "view")
        for name in others:
            if getattr(self, name):
                raise UserError(f"`{name}` is for a game that has `{'observe' if self.encode else 'encode'}`.")

    @functools.cached_property
    def contract(self) -> Contract:
        functions = BoardFunctions(
            self._own_start, self.opening_move, self._play_on, self.outcome_of, self.seat_of, self._flags_of,
            self.numbers_of, self.margin, self.reward,
        )  # fmt: skip
        return board_contract(self.rules, functions, len(self.seen), self.moves)

    @functools.cached_property
    def controls(self) -> tuple[Controls, Controls]:
        numbered: Any = enum.IntEnum  # Type checkers want an Enum's members to be written out.
        members = self.members or tuple(numbered("Move", [(f"M{move}", move) for move in range(self.moves)]))
        both = Controls(type(members[0]), (Control("move", Kind.CHOICE, members),))
        return both, both

    @functools.cached_property
    def seen(self) -> Observation:
        """What the seat to move sees of the state."""
        if (observe := self.observe) is None:
            return Observation(
                Branch("", tuple, tuple(Field(name, float) for name in self.feature_names), Shape.SEQUENCE)
            )

        def first() -> Seen:
            return observe(self.rules, state := self.start(self.rules), self.seat_of(state, 0))

        return Observation.of(self.observation, lambda: self._first_observation(first))

    @functools.cached_property
    def observations(self) -> tuple[Observation, Observation]:
        flags = (Field(f"legal.{name}", bool) for name in self.notation)
        both = Observation(Branch("", list, (*self.seen.fields, *flags, Field("ply", int)), Shape.SEQUENCE))
        return both, both

    @functools.cached_property
    def encoding(self) -> Encoding:
        """The flags and the ply are not fed to a network."""
        plain = Encoding.of([(self.seen, self.controls[0])], self.scale, None, None)
        return replace(plain, heads=(plain.heads[0]._replace(legal=len(self.seen)),), output_names=tuple(self.notation))

    @property
    def lookahead(self) -> int:
        """Above 0, networks rate positions, not moves, and search this many moves ahead."""
        return self.rules.lookahead if self.encode else 0

    @property
    def outputs(self) -> int:
        return 1 if self.lookahead else self.moves

    @functools.cached_property
    def opening_move(self) -> Opener:
        if self.observe:
            return no_opening
        return opener(
            self.moves, lambda rules, state, move: self.is_legal(state, move),
            lambda rules, state, move: self.after(state, move), self.outcome,
        )  # fmt: skip

    @functools.cached_property
    def separator(self) -> str:
        """What stands between the moves of a position. Names of one length need nothing."""
        return "" if len(set(map(len, self.notation))) == 1 else ","

    @functools.cached_property
    def initial_state(self) -> State:
        """The state before the first move. It must not be changed."""
        return self.start(self.rules)

    @functools.cached_property
    def state_size(self) -> int:
        """How many words a state has."""
        return len(self.words(None if self.observe else self.initial_state, "start"))

    @functools.cached_property
    def state_compiles(self) -> bool:
        """Whether a state is tuples of 64-bit ints, which searches keep as so many words."""
        return self._shape is not None

    @functools.cached_property
    def _shape(self) -> Nesting | None:
        """The shape that all the states of a few random matches have, if they are tuples of ints and agree."""
        if self.observe or self.members:
            return None
        if not isinstance(self.initial_state, tuple) or not (shape := shape_of(self.initial_state)):
            return None
        rng = random.Random(0)
        for _ in range(_TRIAL_MATCHES):
            state = self.initial_state
            with contextlib.suppress(Exception):  # The first real match names the cause.
                for _ in range(min(self.longest, _TRIAL_CALLS // self.moves)):
                    if self.outcome_of(state) != PLAYING:
                        break
                    state = self.play(self.rules, state, rng.choice(self.legal_moves(state)))
                    if shape_of(state) != shape:
                        return None
        return shape

    def words(self, state: State, role: str = "play") -> tuple[int, ...]:
        """Return `state_size` words that no other state has. `role` is the function that gave the state."""
        if self._shape is None:
            return digest_of(state)
        if shape_of(state) != self._shape:
            wanted = f"ints of 64 bits with their sign, as many as in {self.initial_state!r:.200}"
            raise self._wrong(role, state, f"{wanted}. For other values, make the state a dataclass")
        return tuple(numbers_in(state))

    def copy_of(self, state: State) -> State:
        """Return a state that may be changed without harm to this one."""
        return state if self.state_compiles else copied(state)

    def after(self, state: State, move: int) -> State:
        """Return the state after a legal move, and leave the given one as it is."""
        return self._played(self.copy_of(state), move)

    def is_legal(self, state: State, move: int) -> bool:
        return bool(self.legal(self.rules, state, self.given(move)))

    def given(self, move: int) -> int | enum.Enum:
        """Return a move as the game's functions and its bots get it."""
        return self.members[move] if self.members else move

    def move_number(self, move: Any) -> Any:
        """Return the number for a member of its Enum, or of another import of that. Anything else stays as it is."""
        if self.members and isinstance(move, enum.Enum) and fields.is_twin(type(move), type(self.members[0])):
            return [member.name for member in self.members].index(move.name)
        return move

    def _own_start(self) -> State:
        """Return a first state that a match may change. Without chance, `start` may return the same one each time."""
        state = self.start(self.rules)
        if not self.observe:
            return self.copy_of(state)
        if self.outcome_of(state) != PLAYING:
            raise self._wrong("start", state, "a game that is not yet over. Deal again, or leave one move to make")
        return state

    def _played(self, state: State, move: int) -> State:
        if (after := self.play(self.rules, state, self.given(move))) is None:
            raise self._wrong("play", after, "the next state, which may be the one that it has changed")
        return after

    def _play_on(self, state: State, move: int, ply: int) -> State:
        if ply >= self.longest:
            raise endless(self)
        return self._played(state, move)

    def _flags_of(self, state: State) -> list[float]:
        flags = [1.0 if self.is_legal(state, move) else 0.0 for move in range(self.moves)]
        if 1.0 not in flags:
            raise no_move(self, state)
        return flags

    def outcome_of(self, state: State) -> int:
        outcome = self.outcome(self.rules, state)
        if isinstance(outcome, bool) or not isinstance(outcome, int | np.integer) or not PLAYING <= outcome <= DRAW:
            raise self._wrong("outcome", outcome, "PLAYING, FIRST_WINS, SECOND_WINS or DRAW", state)
        return int(outcome)

    def seat_of(self, state: State, ply: int) -> int:
        """Return the seat to move in an unfinished position that `ply` moves have led to."""
        if self.to_move is None:
            return ply % 2
        if (seat := self.to_move(self.rules, state)) not in (0, 1):
            raise self._wrong("to_move", seat, "a seat, 0 or 1", state)
        return int(seat)

    def legal_moves(self, state: State) -> list[int]:
        """Return the legal moves of an unfinished position."""
        return [move for move in range(self.moves) if self.is_legal(state, move)]

    def observation_of(self, state: State, seat: int) -> Seen:
        """Return what the seat to move sees of an unfinished position: the game's observation, or its features."""
        return self.observe(self.rules, state, seat) if self.observe else self.features_of(state)

    def numbers_of(self, state: State, seat: int) -> Sequence[float]:
        """Return the same as numbers."""
        if not self.observe:
            return self.features_of(state)
        seen = self.observe(self.rules, state, seat)
        try:
            return self.seen.flatten(seen)
        except Exception as error:
            raise self._misfit(seen, error) from None

    def features_of(self, state: State) -> tuple[float, ...]:
        """Return what `encode` gives for an unfinished position."""
        return tuple([self.finite_feature(state, at) for at in range(self.features)])

    def finite_feature(self, state: State, number: int) -> float:
        assert self.encode is not None
        return self._finite("encode", state, number, self.encode(self.rules, state, number))

    def view_of(self, state: State, seat: int) -> tuple[float, ...]:
        """Return the features as a seat sees them, whoever is to move. It needs a `view`."""
        assert self.view is not None
        if len(features := list(self.view(self.rules, state, seat))) != self.features:
            raise self._wrong("view", features, f"{self.features} numbers", state)
        return tuple(self._finite("view", state, at, feature) for at, feature in enumerate(features))

    def _finite(self, role: str, state: State, number: int, feature: float) -> float:
        if not (isinstance(feature, _NUMBERS) and abs(float(feature)) <= _FLOAT32_MAX):
            raise self._wrong(role, feature, f"a finite number for feature {number}", state)
        return float(feature)

    def order_of(self, state: State, move: int) -> int:
        return int(self.order(self.rules, state, self.given(move))) if self.order else 0

    def evaluation_of(self, state: State) -> float:
        """Return how good an unfinished position looks for the side to move; 0 if the game does not say."""
        value = self.evaluate(self.rules, state) if self.evaluate else 0.0
        if not isinstance(value, _NUMBERS) or math.isnan(value):  # A search clamps an infinity.
            raise self._wrong("evaluate", value, "a number", state)
        return float(value)

    def _place_of(self, role: str) -> str:
        code = getattr(getattr(self, role), "__code__", None)
        return f"{code.co_filename}, line {code.co_firstlineno}: " if code else ""

    def _misfit(self, seen: Seen, error: Exception) -> WrongAnswer:
        return WrongAnswer(
            f"{self._place_of('observe')}{self.name} got from `observe` {self.seen.misfit(seen, error)}."
        )

    def _wrong(self, role: str, answer: object, wanted: str, state: State = None) -> WrongAnswer:
        place, asked = self._place_of(role), "" if state is None else f" for {state!r:.200}"
        return WrongAnswer(f"{place}`{role}` of {self.name} returned {answer!r:.200}{asked}. It must return {wanted}.")

    def name_of(self, move: int) -> str:
        return "resign" if move == RESIGN else self.notation[move]

    def text_of(self, state: State, seat: int) -> str:
        """Return the position as text. In a hidden game it shows only what this seat may see."""
        if self.text:
            takes_seat = len(inspect.signature(self.text).parameters) > 2
            return self.text(self.rules, state, seat) if takes_seat else self.text(self.rules, state)
        if self.observe and self.outcome_of(state) == PLAYING:
            return fields_text(self.observe(self.rules, state, seat))
        return "The match is over." if self.hidden else repr(state)

    def spell(self, moves: Sequence[int]) -> str:
        """Return the moves as text in the game's notation."""
        return self.separator.join(map(self.name_of, moves))


def no_move(game: BoardGame, state: State) -> UserError:
    return WrongAnswer(
        f"{game.name} has no legal move in {state!r:.200}, yet its `outcome` is PLAYING. End the game there."
    )


def endless(game: BoardGame) -> UserError:
    return WrongAnswer(
        f"A game of {game.name} did not end within {game.longest} moves. Raise its `longest`, or have `outcome` "
        "call a draw."
    )
