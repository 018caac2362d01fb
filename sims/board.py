"""The contract of a board game: two players move in turn, and both see everything."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sims.compiler import records
from sims.errors import UserError
from sims.game import Game
from sims.observations import MAX_OBSERVATIONS

MAX_MOVES = 1024
MAX_PLIES = 2000
MAX_LOOKAHEAD = 12
RESIGN = -1  # a move that is always legal, and loses

State = Any  # of the game's own type


class BoardRules(NamedTuple):
    """The constants of every board game. A game with more of them repeats these two in its own NamedTuple."""

    opening: int = 2  # a match starts with up to this many random moves
    lookahead: int = 0  # above 0, networks rate positions, not moves, and search this many moves ahead


class Symmetry(NamedTuple):
    """Another way to look at the board. Input `i` is then `features[i]`, and output `j` rates `moves[j]`."""

    features: Sequence[int]
    moves: Sequence[int]


@dataclass(frozen=True, kw_only=True, eq=False)
class BoardGame(Game):
    """A game of turns. Seat 0 moves first and the seats alternate, unless `to_move` says whose turn it is.

    A state is a NamedTuple of ints, or of tuples of ints, each of which fits in 64 bits with its sign.
    A move is a number below `moves`. Only `outcome`, `text` and `picture` are asked about a finished game.
    """

    rules: Any = field(default_factory=BoardRules)
    state: type
    moves: int
    features: int  # how many numbers `encode` gives for a position
    start: Callable[..., State]  # (rules) -> state
    legal: Callable[..., bool]  # (rules, state, move) -> whether it may be played; one must be
    play: Callable[..., State]  # (rules, state, legal move) -> state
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
    text: Callable[..., str] | None = None  # (rules, state) -> the board, for a terminal

    def __post_init__(self) -> None:
        leaves = records.flatten(records.blank(self.state)).values() if records.is_record(self.state) else ()
        if set(map(type, leaves)) != {int}:
            raise UserError("A board game's state must be a NamedTuple class of ints, or of tuples of ints.")
        kinds = records.field_types(type(self.rules)) if records.is_record(type(self.rules)) else {}
        if any(kinds.get(name) is not int for name in BoardRules._fields) or set(kinds.values()) - set(records.CASTS):
            raise UserError(
                "A board game's rules must be BoardRules(...), or a NamedTuple of numbers with the fields "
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
            to_move="rules, state",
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

    def seat_of(self, state: State, ply: int) -> int:
        """Return the seat to move in an unfinished position that `ply` moves have led to."""
        if self.to_move is None:
            return ply % 2
        if (seat := self.to_move(self.rules, state)) not in (0, 1):
            raise UserError(
                f"`to_move` of {self.name} returned {seat!r:.40} for {state!r:.200}. It must return 0 or 1."
            )
        return int(seat)

    def legal_moves(self, state: State) -> list[int]:
        """Return the legal moves of an unfinished position."""
        return [move for move in range(self.moves) if self.legal(self.rules, state, move)]

    def features_of(self, state: State) -> tuple[float, ...]:
        """Return what a network is fed in an unfinished position."""
        return tuple(float(self.encode(self.rules, state, feature)) for feature in range(self.features))

    def name_of(self, move: int) -> str:
        return "resign" if move == RESIGN else self.notation[move]

    def text_of(self, state: State) -> str:
        return self.text(self.rules, state) if self.text else repr(state)

    def spell(self, moves: Sequence[int]) -> str:
        """Return the moves as text in the game's notation."""
        return self.separator.join(map(self.name_of, moves))


def words_of(state: State) -> tuple[int, ...]:
    """Return every number in a state, in order."""
    return tuple(word for item in state for word in (words_of(item) if isinstance(item, tuple) else (item,)))


def state_from(like: State, words: Iterator[int]) -> State:
    """Return the state with these words, given any state of the same game."""
    items = [state_from(item, words) if isinstance(item, tuple) else next(words) for item in like]
    return type(like)(*items) if records.is_record(type(like)) else tuple(items)
