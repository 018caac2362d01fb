"""Players that choose in Python: hand-written bots and matchboxes."""

import ctypes
import functools
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from evo.engine.board import layout
from evo.jit.compiling import ROUTINE_TYPE
from evo.players.bots import MEMORY_SIZE, Bot
from evo.players.matchbox import Matchbox
from sims import draws
from sims.board import RESIGN, BoardGame, state_from
from sims.compiler import records
from sims.errors import UserError, raised_in

_NUMBERS = (int, float, np.number, np.bool_)


def highest_rated(ratings: Sequence[Any], legal: Sequence[int]) -> int:
    """As a network picks: a later move must be rated strictly higher."""
    return max(legal, key=lambda move: ratings[move])


class PlainPlayer:
    """The arena gives it one match at a time, so a bot may keep state of its own."""

    def __init__(self, player: Bot | Matchbox, game: BoardGame):
        self.player, self.game = player, game
        self.error: BaseException | None = None
        self._memories = [[0.0] * MEMORY_SIZE, [0.0] * MEMORY_SIZE]
        self._blank = records.blank(game.state)
        if isinstance(player, Matchbox):
            player.check(game)

    @functools.cached_property
    def routine(self) -> Any:
        return ROUTINE_TYPE(self._choose_for_desk)

    def choose(self, state: Any, seed: int, ply: int, opening: int) -> int:
        game, seat = self.game, ply % 2
        legal = tuple(game.legal_moves(state))
        if not legal:
            raise UserError(f"A position of {game.name} has no legal move, yet its `outcome` is PLAYING.")
        if isinstance(self.player, Matchbox):
            return self.player.draw(state, legal, _noise(seed, ply))
        bot = self.player
        if ply - opening < 2:
            self._memories[seat] = [0.0] * MEMORY_SIZE
        extras = {"legal": legal, "state": state, "memory": self._memories[seat]}
        extras["noise"] = _noise(seed, ply) if "noise" in bot.extras else 0.0
        observation = game.features_of(state)
        # So that a bot that draws from `random` or `numpy.random` repeats itself for the same match.
        random.seed(seed % 2**32 << 16 | ply)
        np.random.seed([seed % 2**32, ply])
        try:
            answer = bot.function(observation, **{name: extras[name] for name in bot.extras})
        except (Exception, SystemExit) as error:
            raise UserError(f"A bot raised an error. {raised_in(error, bot.place[0])}") from error
        return self._move_from(bot, answer, legal)

    def _move_from(self, bot: Bot, answer: Any, legal: tuple[int, ...]) -> int:
        if isinstance(answer, int | np.integer) and not isinstance(answer, bool) and answer in (*legal, RESIGN):
            return int(answer)
        sized = isinstance(answer, tuple | list) or (isinstance(answer, np.ndarray) and answer.ndim == 1)
        if sized and len(answer) == self.game.moves and all(isinstance(item, _NUMBERS) for item in answer):
            return highest_rated(answer, legal)
        raise UserError(
            f"{bot.place[0]}, line {bot.place[1]}: the bot returned {answer!r:.80}. It must return one of the "
            f"legal moves, here {list(legal)} (name a parameter `legal` to get them), or {self.game.moves} ratings."
        )

    def _choose_for_desk(self, address: int, count: int, _: int) -> int:
        desk = _record_at(address, layout.DESK)
        try:
            ticket = _record_at(int(desk["tickets"]), layout.TICKET)
            words = (ctypes.c_int64 * (int(desk["state_bytes"]) // 8)).from_address(int(desk["states"]))
            state = state_from(self._blank, iter(words))
            move = self.choose(state, int(ticket["seed"]), int(ticket["ply"]), int(ticket["opening"]))
            ctypes.c_int32.from_address(int(desk["moves"])).value = move
        except BaseException as error:  # It cannot cross the compiled frames, so the engine raises it afterwards.
            self.error, desk["fault"] = error, layout.BOT_RAISED
        return 0


def _record_at(address: int, dtype: np.dtype) -> Any:
    return np.frombuffer(memoryview((ctypes.c_char * dtype.itemsize).from_address(address)), dtype)[0]


@functools.lru_cache(maxsize=4096)
def _noise(seed: int, ply: int) -> float:
    return float(draws.noise(seed, ply, ply % 2))
