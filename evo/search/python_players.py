"""Players that choose in Python: hand-written bots and matchboxes."""

import ctypes
import functools
import random

import numpy as np

from evo.jit.compiling import Callback
from evo.players.bots import MEMORY_SIZE, Bot
from evo.players.matchbox import Matchbox
from evo.search.layout import BOT_FAILED, Turn, WorkspaceRecord
from evo.search.positions import positions_of
from sims import draws
from sims.board import RESIGN, BoardGame
from sims.board_states import State
from sims.boardmatch import BoardMatch, blamed, no_move
from sims.errors import UserError, raised_in
from sims.user_code import FAILURES, guard

_NUMBERS = (int, float, np.number, np.bool_)


class PythonPlayer:
    """A bot or a matchbox in one game. The engine gives it one match at a time, so a bot may keep state of its own."""

    def __init__(self, player: Bot | Matchbox, game: BoardGame):
        self.player, self.game = player, game
        self.error: BaseException | None = None  # for the engine to raise
        self.callback = Callback(self._choose_in_workspace, self._fail)
        self._memories = [[0.0] * MEMORY_SIZE, [0.0] * MEMORY_SIZE]
        self._generator = np.random.MT19937(0)  # so that the user's own is left as it is
        # The match that `choose_in` last saw, and the ply up to which the memories have followed it.
        self._followed: tuple[tuple[int, ...], int] = ((), 0)
        if isinstance(player, Matchbox):
            player.check(game)

    def choose_in(self, match: BoardMatch) -> int:
        """Return the move in any match. A bot's memory is first brought to what that match would have left in it."""
        seat, first = match.seat, match.ply
        if isinstance(self.player, Bot) and "memory" in self.player.extras:
            line = (match.seed, match.opening, seat, *match.moves)
            known, ply = self._followed
            first = ply if known and ply <= match.ply and line[: len(known)] == known else match.opening
            self._followed = ((), 0)
        for ply in range(first, match.ply + 1):
            if match.seats[ply] == seat:
                move = self.choose(match.states[ply], turn_of(match, ply))
        self._followed = ((match.seed, match.opening, seat, *match.moves), match.ply + 1)
        return move

    def choose(self, state: State, turn: Turn) -> int:
        game, player, seed, ply, seat = self.game, self.player, turn.seed, turn.ply, turn.seat
        with blamed(game, seed):
            if not (legal := tuple(game.legal_moves(state))):
                raise no_move(game, state)
            if isinstance(player, Matchbox):
                return player.draw(game.words(state), legal, _noise(seed, ply, seat))
            observation = game.features_of(state)
        if not turn.moved >> seat & 1:
            self._memories[seat] = [0.0] * MEMORY_SIZE
        extras: dict[str, object] = {"legal": legal, "memory": self._memories[seat]}
        extras |= {"noise": _noise(seed, ply, seat)} if "noise" in player.extras else {}
        extras |= {"state": game.copy_of(state)} if "state" in player.extras else {}
        try:
            with guard():
                # So that a bot that draws from `random` or `numpy.random` repeats itself for the same match.
                random.seed(seed % 2**32 << 16 | ply)
                np.random.set_bit_generator(self._generator)  # type: ignore[attr-defined]
                np.random.seed([seed % 2**32, ply])
                answer = player.function(observation, **{name: extras[name] for name in player.extras})
        except FAILURES as error:
            cause = raised_in(error, player.place[0])
            raise UserError(f"A bot raised an error in the match with seed {seed}. {cause}") from error
        return self._move_from(player, answer, legal)

    def _move_from(self, bot: Bot, answer: object, legal: tuple[int, ...]) -> int:
        if isinstance(answer, int | np.integer) and not isinstance(answer, bool) and answer in (*legal, RESIGN):
            return int(answer)
        if isinstance(answer, tuple | list) or (isinstance(answer, np.ndarray) and answer.ndim == 1):
            ratings = list(answer)
            if len(ratings) == self.game.moves and all(isinstance(rating, _NUMBERS) for rating in ratings):
                return max(legal, key=lambda move: ratings[move])  # the first of equals, as a network picks
        raise UserError(
            f"{bot.place[0]}, line {bot.place[1]}: the bot returned {answer!r:.80}. It must return one of the "
            f"legal moves, here {list(legal)} (name a parameter `legal` to get them), or {self.game.moves} ratings."
        )

    def _choose_in_workspace(self, address: int, count: int, _: int) -> int:
        self._work = work = WorkspaceRecord.from_address(address)
        positions = positions_of(self.game)
        move = self.choose(positions.state(positions.read(work.states)), Turn.from_address(work.turns))
        ctypes.c_int32.from_address(work.moves).value = move
        return 0

    def _fail(self, error: BaseException) -> int:
        self.error, self._work.fault = error, BOT_FAILED
        return 0


def turn_of(match: BoardMatch, ply: int) -> Turn:
    """Return the turn that the arena would give a player after this many of the match's moves."""
    moved = sum(1 << seat for seat in set(match.seats[match.opening : ply]))
    return Turn(seed=match.seed, ply=ply, opening=match.opening, seat=match.seats[ply], moved=moved)


@functools.lru_cache(maxsize=4096)
def _noise(seed: int, ply: int, seat: int) -> float:
    return float(draws.noise(seed, ply, seat))
