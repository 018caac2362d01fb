"""Asking one player about one position at a time."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from evo.engine.board import layout
from evo.engine.board.policies import MovePolicy
from evo.engine.board.workspace import NO_LIMIT, Workspace
from evo.engine.threads import Threads
from evo.jit.compiling import ROUTINE_TYPE
from evo.players import Player
from evo.players.bots import Bot
from sims.board import BoardGame, words_of
from sims.boardmatch import BoardMatch
from sims.draws import global_random_kept
from sims.errors import UserError, notice
from sims.game import PLAYING

SECONDS_BEFORE_ADVICE = 5.0


class Patience:
    """Says once, when a search to the end takes long, that it may never finish."""

    def __init__(self, choosers: Iterable[MovePolicy]):
        self._pending = any(chooser.to_the_end for chooser in choosers)
        self._due = time.monotonic() + SECONDS_BEFORE_ADVICE

    def wait(self) -> None:
        if self._pending and time.monotonic() > self._due:
            self._pending = False
            notice(
                "A search with no depth goes to the end of the game, which from here may take hours or never finish. "
                "Ctrl-C stops it. To limit it, give a depth, as in alphabeta:depth=8."
            )


class Searcher:
    """After `choose`, the desk holds what the search found."""

    def __init__(self, player: Player, game: BoardGame):
        self.player, self.chooser = player, MovePolicy(player, game)
        self._stop = np.zeros(1, np.int64)
        self.desk = Workspace(game, self._stop)
        self.desk.fields["player"] = self.chooser.address
        self.desk.prepare([self.chooser])

    def choose(
        self, match: BoardMatch, waiting: Callable[[], None] = lambda: None, allowance: int = NO_LIMIT, only: int = -1
    ) -> int:
        """The player's move, as in the arena. `waiting` is called now and then during a search.

        Minimax can be held to `only` one move. It gives up after `allowance` nodes, and is then `spent`.
        """
        if match.outcome != PLAYING:
            raise UserError("The game is over, so there is no move to choose.")
        if self.chooser.plain:
            return self._choose_in_python(match)
        desk = self.desk
        desk.fields["fault"], desk.fields["allowance"], self._stop[0] = 0, allowance, 0
        desk.fields["only"] = only + 1
        desk.memory["states"][0] = words_of(match.state)
        desk.memory["tickets"][0] = match.seed, match.ply, match.opening, 0
        choose = ROUTINE_TYPE(self.chooser.choose)
        if self.chooser.searches:
            self._beside(lambda _: choose(desk.address, 1, 0), waiting)
        else:
            choose(desk.address, 1, 0)
        desk.raise_fault()
        if desk.fields["fault"] == layout.STOPPED:
            raise KeyboardInterrupt
        return int(desk.memory["moves"][0])

    @property
    def spent(self) -> bool:
        return bool(self.desk.fields["fault"] == layout.SPENT)

    def cancel(self) -> None:
        """From another thread: make a search that is under way raise KeyboardInterrupt."""
        self._stop[0] = 1

    def _choose_in_python(self, match: BoardMatch) -> int:
        plain: Any = self.chooser.plain
        if not isinstance(self.player, Bot):
            return int(plain.choose(match.state, match.seed, match.ply, match.opening))
        with global_random_kept():
            return int(plain.choose(match.state, match.seed, match.ply, match.opening))

    def _beside(self, search: Callable[[int], Any], waiting: Callable[[], None]) -> None:
        """On a thread of its own, so that this one hears Ctrl-C."""
        threads, patience = Threads(1), Patience([self.chooser])

        def wait() -> None:
            patience.wait()
            waiting()

        try:
            threads.run(search, 1, self.cancel, wait)
        finally:
            threads.close()
