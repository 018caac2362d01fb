"""The engines that play on this machine."""

from collections.abc import Callable, Sequence
from typing import Protocol, cast

import numpy as np

from evo.engine.results import Results
from evo.engine.threads import Threads
from evo.players import Player
from sims.board import BoardGame
from sims.game import Game, RealTimeGame


class Engine(Protocol):
    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results: ...


def local_engine(game: Game, threads: Threads) -> Engine:
    if isinstance(game, RealTimeGame):
        from evo.engine.realtime.engine import RealTimeEngine

        return RealTimeEngine(game, threads)
    from evo.engine.board.engine import BoardEngine

    return BoardEngine(cast(BoardGame, game), threads)
