"""The engines that play on this machine."""

from collections.abc import Callable, Sequence
from typing import Protocol, cast

import numpy as np

from evo.arena.results import Results
from evo.arena.threads import Threads
from evo.players import Player
from sims.board import BoardGame
from sims.game import Game, RealTimeGame


class Engine(Protocol):
    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results: ...


def local_engine(game: Game, threads: Threads) -> Engine:
    if isinstance(game, RealTimeGame):
        from evo.arena.realtime import RealTimeEngine

        return RealTimeEngine(game, threads)
    from evo.boards.engine import BoardEngine

    return BoardEngine(cast(BoardGame, game), threads)
