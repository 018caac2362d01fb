"""The contract of a board game: two players move in turn, and both see everything."""

import contextlib
import functools
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sims import fields
from sims.board_states import Shape, State, digest_of, numbers_in, shape_of
from sims.errors import UserError
from sims.game import DRAW, PLAYING, Game
from sims.observations import MAX_OBSERVATIONS
from sims.states import copied

MAX_MOVES = 1024
MAX_PLIES = 2000
MAX_LOOKAHEAD = 12
RESIGN = -1  # a move that is always legal, and loses
_NUMBERS = (float, int, Real, np.bool_)
_TRIAL_MATCHES, _TRIAL_CALLS = 4, 20_000
_FLOAT32_MAX = float(np.finfo(np.float32).max)


class WrongAnswer(UserError):
    """One of a game's functions returned what the contract does not allow."""


class BoardRules(NamedTuple):
    """The constants of every board game. A game with more of them repeats these two in its own record."""

    opening: int = 2  # a match starts with up to this many random moves
    lookahead: int = 0  # above 0, networks rate positions, not moves, and search this many moves ahead


class Symmetry(NamedTuple):
    """Another way to look at the board. Input `i` is then `features[i]`, and output `j` rates `moves[j]`."""

    features: Sequence[int]
    moves: Sequence[int]


@dataclass(frozen=True, kw_only=True, eq=False)
class BoardGame(Game):
    """A game of turns. Seat 0 moves first and the seats alternate, unless `to_move` says whose turn it is.

    A state may be of any class, but only tuples of ints compile. Nothing is left to chance.
    A move is a number below `moves`. Only `outcome`, `text` and `picture` are asked about a finished game.
    """

    rules: Any = field(default_factory=BoardRules)
    state: type
    moves: int
    features: int  # how many numbers `encode` gives for a position
    start: Callable[..., State]  # (rules) -> state
    legal: Callable[..., bool]  # (rules, state, move) -> whether it may be played; one must be
    play: Callable[..., State]  # (rules, state, legal move) -> state; it may change the one that it is given
    outcome: Callable[..., int]  # (rules, state) -> PLAYING, FIRST_WINS, SECOND_WINS or DRAW
    encode: Callable[..., float]  # (rules, state, feature) -> that input of a network, as the side to move sees it
    to_move: Callable[..., int] | None = None  # (rules, state) -> the seat whose turn it is, 0 or 1
    longest: int = 200  # no game has more moves than this
    key: Callable[..., int] | None = None  # (rules, state) -> a number that no other position has
    order: Callable[..., int] | None = None  # (rules, state, legal move) -> higher for moves to search sooner
    evaluate: Callable[..., float] | None = None  # (rules, state) -> how good it looks for the side to move
    symmetries: Sequence[Symmetry] = ()  # a network's outputs are summed over the board as it is and these
    notation: Sequence[str] = ()  # each move's name (default: 1, 2, 3, ...)
    feature_names: Sequence[str] = ()  # for showing a network (default: 1, 2, 3, ...)
    view: Callable[..., Sequence[float]] | None = None  # (rules, state, seat) -> all features, as that seat sees them
    text: Callable[..., str] | None = None  # (rules, state) -> the board, for a terminal

    def __post_init__(self) -> None:
        if not isinstance(self.state, type):
            raise UserError("A board game's state must be a class, such as a NamedTuple of ints.")
        kinds = self.rule_types() if fields.is_record(type(self.rules)) else {}
        if any(kinds.get(name) is not int for name in BoardRules._fields):
            raise UserError(
                "A board game's rules must be BoardRules(...), or a NamedTuple or dataclass with the fields "
                "`opening: int` and `lookahead: int = 0`."
            )
        for name, limit in (("moves", MAX_MOVES), ("features", MAX_OBSERVATIONS), ("longest", MAX_PLIES)):
            if type(getattr(self, name)) is not int or not 1 <= getattr(self, name) <= limit:
                raise UserError(f"A board game's `{name}` must be a whole number from 1 to {limit}.")
        names = tuple(self.notation) or tuple(str(move + 1) for move in range(self.moves))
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
        limits = {"opening": (0, self.longest), "lookahead": (0, MAX_LOOKAHEAD)}
        object.__setattr__(self, "ranges", limits | dict(self.ranges))
        self._check_members(
            start="rules", legal="rules, state, move", play="rules, state, move", outcome="rules, state",
            encode="rules, state, feature", key="rules, state", order="rules, state, move", evaluate="rules, state",
            to_move="rules, state", view="rules, state, seat",
        )  # fmt: skip

    @property
    def inputs(self) -> int:
        return self.features

    @property
    def outputs(self) -> int:
        return 1 if self.rules.lookahead else self.moves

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
        return len(self.words(self.initial_state, "start"))

    @property
    def state_compiles(self) -> bool:
        return self._shape is not None

    @functools.cached_property
    def _shape(self) -> Shape | None:
        """The shape that all the states of a few random matches have, if they are tuples of ints and agree."""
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
        if (after := self.play(self.rules, self.copy_of(state), move)) is None:
            raise self._wrong("play", after, "the next state, which may be the one that it has changed")
        return after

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
        return [move for move in range(self.moves) if self.legal(self.rules, state, move)]

    def features_of(self, state: State) -> tuple[float, ...]:
        """Return what a network is fed in an unfinished position."""
        return self._finite("encode", state, [self.encode(self.rules, state, at) for at in range(self.features)])

    def view_of(self, state: State, seat: int) -> tuple[float, ...]:
        """Return the features as a seat sees them, whoever is to move. It needs a `view`."""
        assert self.view is not None
        if len(features := list(self.view(self.rules, state, seat))) != self.features:
            raise self._wrong("view", features, f"{self.features} numbers", state)
        return self._finite("view", state, features)

    def _finite(self, role: str, state: State, features: list[float]) -> tuple[float, ...]:
        for number, feature in enumerate(features):
            if not (isinstance(feature, _NUMBERS) and abs(float(feature)) <= _FLOAT32_MAX):
                raise self._wrong(role, feature, f"a finite number for feature {number}", state)
        return tuple(map(float, features))

    def evaluation_of(self, state: State) -> float:
        """Return how good an unfinished position looks for the side to move; 0 if the game does not say."""
        value = self.evaluate(self.rules, state) if self.evaluate else 0.0
        if not isinstance(value, _NUMBERS) or math.isnan(value):  # A search clamps an infinity.
            raise self._wrong("evaluate", value, "a number", state)
        return float(value)

    def _wrong(self, role: str, answer: object, wanted: str, state: State = None) -> WrongAnswer:
        code = getattr(getattr(self, role), "__code__", None)
        place = f"{code.co_filename}, line {code.co_firstlineno}: " if code else ""
        asked = "" if state is None else f" for {state!r:.200}"
        return WrongAnswer(f"{place}`{role}` of {self.name} returned {answer!r:.200}{asked}. It must return {wanted}.")

    def name_of(self, move: int) -> str:
        return "resign" if move == RESIGN else self.notation[move]

    def text_of(self, state: State) -> str:
        return self.text(self.rules, state) if self.text else repr(state)

    def spell(self, moves: Sequence[int]) -> str:
        """Return the moves as text in the game's notation."""
        return self.separator.join(map(self.name_of, moves))
