"""A board match in plain Python: no compiler and no players, and the same openings as the arena."""

import contextlib
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from sims.board import RESIGN, BoardGame, WrongAnswer
from sims.board_states import State
from sims.draws import NOISE_STEPS, chance
from sims.errors import UserError, raised_in
from sims.float32.scalars import to_int
from sims.game import FIRST_WINS, PLAYING, SECOND_WINS, score_of
from sims.user_code import FAILURES, guard

OPENING_OVER = -1


def opener(game: BoardGame) -> Callable[..., int]:
    """Return `(rules, state, seed, ply)` -> the opening's next move, or OPENING_OVER. The arena compiles it too."""
    moves, legal, play, outcome = game.moves, game.legal, game.play, game.outcome
    if not game.state_compiles:
        play = lambda rules, state, move: game.after(state, move)  # noqa: E731

    def goes_on(rules: Any, state: State, move: int) -> bool:
        return legal(rules, state, move) and outcome(rules, play(rules, state, move)) == PLAYING

    def opening_move(rules: Any, state: State, seed: int, ply: int) -> int:
        # The larger of two draws: short openings are few, so they should come up less often.
        lengths = rules.opening + 1
        if ply >= rules.opening or (ply >= _below(seed, 0, lengths) and ply >= _below(seed, 1, lengths)):
            return OPENING_OVER
        count = 0
        for move in range(moves):
            count += 1 if goes_on(rules, state, move) else 0
        skip = _below(seed, 2 + ply, count)
        for move in range(moves):
            if goes_on(rules, state, move):
                if skip == 0:
                    return move
                skip -= 1
        return OPENING_OVER

    return opening_move


def _below(seed: int, draw: int, limit: int) -> int:
    return int(chance(seed, draw) * NOISE_STEPS) * limit // NOISE_STEPS


class BoardMatch:
    """A match that plays the moves that you give. With a seed, it starts after that seed's opening."""

    def __init__(self, game: BoardGame, seed: int | None = None):
        self.game, self.rules = game, game.rules
        self.seed = 0 if seed is None else to_int(seed)
        self.moves: list[int] = []  # the opening's too
        with blamed(game, seed):
            self.states = [game.start(self.rules)]  # the initial position, then the one after each move
            self.outcome = game.outcome_of(self.state)
            # Who was to move in each of `states`. In a finished position it is the seat that did not move last.
            self.seats = [game.seat_of(self.state, 0) if self.outcome == PLAYING else 0]
            next_move = opener(game)
            while seed is not None and (move := next_move(self.rules, self.state, self.seed, self.ply)) != OPENING_OVER:
                self.play(move)
        self.opening = self.ply  # how many of the moves were random

    def __getstate__(self) -> dict[str, Any]:
        """Return what a copy needs. The classes in a user's file have no name to be pickled by, so it replays."""
        return vars(self) | {"rules": None, "states": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self.rules, self.moves, self.seats = self.game.rules, list(self.moves), list(self.seats)
        self.states = [self.game.start(self.rules)]
        for move in self.moves:
            self.states.append(self.state if move == RESIGN else self.game.after(self.state, move))

    @classmethod
    def after(cls, game: BoardGame, moves: str | Iterable[int]) -> Self:
        """Return the match after these moves from the initial position: numbers, or text in the game's notation."""
        match = cls(game)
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

    def observe(self) -> tuple[float, ...]:
        """Return what a network is fed."""
        with blamed(self.game, self.seed):
            return self.game.features_of(self.state)

    def view(self, seat: int) -> tuple[float, ...]:
        """Return the features that a seat sees now, whether it is to move, waits, or the game is over.

        Without the game's `view`, there are only those of the side to move. A finished position is then given as that
        side would see it, and a seat that waits gets the position of its last turn.
        """
        game, over = self.game, self.outcome != PLAYING
        if game.view and (over or seat != self.seat):
            with blamed(game, self.seed):
                return game.view_of(self.state, seat)
        if over:
            with contextlib.suppress(UserError):  # `encode` need not take a finished position.
                return self.observe()
        turns = [ply for ply in range(self.ply + (not over)) if self.seats[ply] == seat]
        with blamed(game, self.seed):
            return game.features_of(self.states[turns[-1]]) if turns else (0.0,) * game.features

    def move_named(self, name: str) -> int:
        """Return the legal move that a person typed."""
        for move in self.legal_moves():
            if self.game.notation[move].lower() == name.strip().lower():
                return move
        raise self._refusal(f"'{name.strip()[:20]}'")

    def play(self, move: int) -> None:
        game, move = self.game, operator.index(move)
        with blamed(game, self.seed):
            if self.outcome == PLAYING and move == RESIGN:
                state, outcome = self.state, (SECOND_WINS, FIRST_WINS)[self.seat]
            elif self.outcome == PLAYING and 0 <= move < game.moves and game.legal(self.rules, self.state, move):
                if self.ply >= game.longest:
                    raise endless(game)
                state = game.after(self.state, move)
                if game.state_compiles:
                    game.words(state)
                outcome = game.outcome_of(state)
            else:
                raise self._refusal(f"'{game.name_of(move)}'" if RESIGN <= move < game.moves else f"number {move}")
            self.seats.append(game.seat_of(state, self.ply + 1) if outcome == PLAYING else 1 - self.seat)
        self.states.append(state)
        self.moves.append(move)
        self.outcome = outcome

    def text(self) -> str:
        return self.game.text_of(self.state)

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


def no_move(game: BoardGame, state: State) -> UserError:
    return WrongAnswer(
        f"{game.name} has no legal move in {state!r:.200}, yet its `outcome` is PLAYING. End the game there."
    )


def endless(game: BoardGame) -> UserError:
    return UserError(
        f"A game of {game.name} did not end within {game.longest} moves. Raise its `longest`, or have `outcome` "
        "call a draw."
    )
