"""A board match in plain Python: no compiler and no players, and the same openings as the arena."""

import contextlib
import operator
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Self, SupportsIndex

from sims.board import RESIGN, BoardGame, WrongAnswer, endless
from sims.contract import FIRST_WINS, GAME_STREAM, PLAYING, SECOND_WINS, Seen, State, score_of
from sims.errors import UserError, raised_in
from sims.float32.scalars import to_int
from sims.global_random import OwnRandom
from sims.openings import OPENING_OVER
from sims.user_code import FAILURES, guard


class BoardMatch:
    """A match that plays the moves that you give. A seed decides its opening, or its dice and cards."""

    def __init__(self, game: BoardGame, seed: int | None = None):
        self.game, self.rules = game, game.rules
        self.seed = 0 if seed is None else to_int(seed)
        self.moves: list[int] = []  # the opening's too
        with blamed(game, seed):
            self.states = [self._start()]  # the initial position, then the one after each move
            self.outcome = game.outcome_of(self.state)
            # Who was to move in each of `states`. In a finished position it is the seat that did not move last.
            self.seats = [game.seat_of(self.state, 0) if self.outcome == PLAYING else 0]
            next_move, start = game.opening_move, max(self.seed, ~self.seed)
            while seed is not None and (move := next_move(self.rules, self.state, start, self.ply)) != OPENING_OVER:
                self.play(move)
        self.opening = self.ply  # how many of the moves were random

    def __getstate__(self) -> dict[str, object]:
        """Return what a copy needs. The classes in a user's file have no name to be pickled by, so it replays."""
        return vars(self) | {"rules": None, "states": None, "_chance": None}

    def __setstate__(self, saved: dict[str, object]) -> None:
        vars(self).update(saved)
        self.rules, self.moves, self.seats = self.game.rules, list(self.moves), list(self.seats)
        with blamed(self.game, self.seed):
            self.states = [self._start()]
            for move in self.moves:
                self.states.append(self.state if move == RESIGN else self._after(move))

    def _start(self) -> State:
        """A game with chance gets generators of its own, seeded as in the arena."""
        self._chance = OwnRandom(self.game.generators) if self.game.observe else None
        if self._chance:
            self._chance.enter_seeded(max(self.seed, ~self.seed), GAME_STREAM)
        state = self.game.start(self.rules)
        if self._chance:
            self._chance.leave()
        return state

    def _after(self, move: int) -> State:
        if self._chance:
            self._chance.enter()
        state = self.game.after(self.state, move)
        if self._chance:
            self._chance.leave()
        return state

    @classmethod
    def after(cls, game: BoardGame, moves: str | Iterable[int], seed: int = 0) -> Self:
        """Return the match after these moves from the initial position: numbers, or text in the game's notation.

        The seed decides its dice and cards.
        """
        match = cls(game, seed if game.observe else None)
        if isinstance(moves, str):
            text, width = "".join(moves.split()), len(game.notation[0])
            names = [text[at : at + width] for at in range(0, len(text), width)]
            for name in text.split(",") if text and (game.separator or "," in text) else names:
                match.play(match.move_named(name))
        else:
            for move in moves:
                match.play(move)
        return match

    @property
    def state(self) -> State:
        return self.states[-1]

    @property
    def ply(self) -> int:
        return len(self.moves)

    @property
    def seat(self) -> int:
        """The seat to move."""
        return self.seats[-1]

    @property
    def steps(self) -> int:
        """How many moves the players have made, which leaves out the opening."""
        return self.ply - self.opening

    def score(self, seat: int) -> float:
        """Return a seat's score in a finished game."""
        return score_of(self.outcome, seat)

    def legal_moves(self) -> list[int]:
        with blamed(self.game, self.seed):
            return self.game.legal_moves(self.state) if self.outcome == PLAYING else []

    def observe(self) -> Seen:
        """Return what the seat to move sees: the game's observation, or its features."""
        with blamed(self.game, self.seed):
            return self.game.observation_of(self.state, self.seat)

    def view(self, seat: int) -> tuple[float, ...]:
        """Return the numbers that a seat sees now, whether it is to move, waits, or the game is over.

        With `encode` and no `view`, there are only those of the side to move. A finished position is then given as
        that side would see it, and a seat that waits gets the position of its last turn. So do both seats if the game
        cannot describe a finished position.
        """
        game, over = self.game, self.outcome != PLAYING
        if game.observe and not over:
            return self._numbers(self.state, seat)
        if game.view and (over or seat != self.seat):
            with blamed(game, self.seed):
                return game.view_of(self.state, seat)
        if over:
            with contextlib.suppress(UserError):
                return self._numbers(self.state, seat)
        turns = [ply for ply in range(self.ply + (not over)) if self.seats[ply] == seat]
        return self._numbers(self.states[turns[-1]], seat) if turns else (0.0,) * len(game.seen)

    def _numbers(self, state: State, seat: int) -> tuple[float, ...]:
        with blamed(self.game, self.seed):
            return tuple(self.game.numbers_of(state, seat))

    def move_named(self, name: str) -> int:
        """Return the legal move that a person typed."""
        for move in self.legal_moves():
            if self.game.notation[move].lower() == name.strip().lower():
                return move
        raise self._refusal(f"'{name.strip()[:20]}'")

    def play(self, move: SupportsIndex | Enum) -> None:
        """Play a move, given by its number or as a member of the game's Enum."""
        game = self.game
        move = operator.index(game.move_number(move))
        with blamed(game, self.seed):
            if self.outcome == PLAYING and move == RESIGN:
                state, outcome = self.state, (SECOND_WINS, FIRST_WINS)[self.seat]
            elif self.outcome == PLAYING and 0 <= move < game.moves and game.is_legal(self.state, move):
                if self.ply >= game.longest:
                    raise endless(game)
                state = self._after(move)
                outcome = game.outcome_of(state)
            else:
                raise self._refusal(f"'{game.name_of(move)}'" if RESIGN <= move < game.moves else f"number {move}")
            self.seats.append(game.seat_of(state, self.ply + 1) if outcome == PLAYING else 1 - self.seat)
        self.states.append(state)
        self.moves.append(move)
        self.outcome = outcome

    def text(self, seat: int | None = None) -> str:
        """Return the position as a seat sees it; by default, the one to move."""
        return self.game.text_of(self.state, self.seat if seat is None else seat)

    def _refusal(self, move: str) -> UserError:
        if self.outcome != PLAYING:
            return UserError(f"Move {self.ply + 1}, {move}, comes after the end of the game.")
        names = ", ".join(map(self.game.name_of, self.legal_moves()))
        return UserError(f"Move {self.ply + 1}, {move}, is not legal there. The legal moves are {names}.")


@contextlib.contextmanager
def blamed(game: BoardGame, seed: int | None) -> Iterator[None]:
    """Turn an error or a hang in the game's functions into a UserError that names the user's line and the seed."""
    try:
        with guard():
            yield
    except UserError as error:
        if isinstance(error, WrongAnswer) and seed is not None:
            raise UserError(f"{error} The match's seed is {seed}.") from None
        raise
    except FAILURES as error:
        file = game.files[0] if game.files else getattr(game.start, "__code__", blamed.__code__).co_filename
        match = "" if seed is None else f" in the match with seed {seed}"
        raise UserError(f"The game {game.name} raised an error{match}. {raised_in(error, file)}") from error
