"""Players that choose in Python: hand-written bots and matchboxes."""

import ctypes
import functools
import random

import numpy as np

from evo.engine.board.layout import BOT_FAILED, Turn, WorkspaceRecord
from evo.jit.compiling import Callback
from evo.players.bots import MEMORY_SIZE, Bot
from evo.players.matchbox import Matchbox
from sims import draws
from sims.board import RESIGN, BoardGame, State, state_from
from sims.boardmatch import no_move
from sims.compiler import records
from sims.errors import UserError, raised_in

_NUMBERS = (int, float, np.number, np.bool_)


class PythonPlayer:
    """A bot or a matchbox in one game. The engine gives it one match at a time, so a bot may keep state of its own."""

    def __init__(self, player: Bot | Matchbox, game: BoardGame):
        self.player, self.game = player, game
        self.error: BaseException | None = None  # for the engine to raise
        self.callback = Callback(self._choose_in_workspace, self._fail)
        self._memories = [[0.0] * MEMORY_SIZE, [0.0] * MEMORY_SIZE]
        self._blank = records.blank(game.state)
        if isinstance(player, Matchbox):
            player.check(game)

    def choose(self, state: State, turn: Turn) -> int:
        game, seed, ply, seat = self.game, turn.seed, turn.ply, turn.ply % 2
        legal = tuple(game.legal_moves(state))
        if not legal:
            raise no_move(game)
        if isinstance(self.player, Matchbox):
            return self.player.draw(state, legal, _noise(seed, ply, seat))
        bot = self.player
        if ply - turn.opening < 2:
            self._memories[seat] = [0.0] * MEMORY_SIZE
        noise = _noise(seed, ply, seat) if "noise" in bot.extras else 0.0
        extras = {"legal": legal, "state": state, "memory": self._memories[seat], "noise": noise}
        observation = game.features_of(state)
        # So that a bot that draws from `random` or `numpy.random` repeats itself for the same match.
        random.seed(seed % 2**32 << 16 | ply)
        np.random.seed([seed % 2**32, ply])
        try:
            answer = bot.function(observation, **{name: extras[name] for name in bot.extras})
        except (Exception, SystemExit) as error:
            raise UserError(f"A bot raised an error. {raised_in(error, bot.place[0])}") from error
        return self._move_from(bot, answer, legal)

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
        words = (ctypes.c_int64 * (work.state_bytes // 8)).from_address(work.states)
        move = self.choose(state_from(self._blank, iter(words)), Turn.from_address(work.turns))
        ctypes.c_int32.from_address(work.moves).value = move
        return 0

    def _fail(self, error: BaseException) -> int:
        self.error, self._work.fault = error, BOT_FAILED
        return 0


@functools.lru_cache(maxsize=4096)
def _noise(seed: int, ply: int, seat: int) -> float:
    return float(draws.noise(seed, ply, seat))
