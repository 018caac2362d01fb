"""Asking a search about one position at a time."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evo.jit.compiling import ROUTINE_TYPE
from evo.players.search import Mcts, Minimax
from evo.search import layout
from evo.search.diagnosis import NotNative
from evo.search.policies import SearchPolicy
from evo.search.workspace import NO_LIMIT, Workspace
from evo.threads import Threads
from sims.board import BoardGame
from sims.boardmatch import BoardMatch
from sims.errors import notice

SECONDS_BEFORE_NOTICE = 5.0


class LongSearchNotice:
    """Says once, when a search to the end takes long, that it may never finish."""

    def __init__(self, policy: SearchPolicy):
        self._pending, self._due = policy.to_the_end, time.monotonic() + SECONDS_BEFORE_NOTICE

    def show_if_due(self) -> None:
        if self._pending and time.monotonic() > self._due:
            self._pending = False
            notice(
                "A search with no depth goes to the end of the game, which from here may take hours or never finish. "
                "Ctrl-C stops it. To limit it, give a depth, as in alphabeta:depth=8."
            )


class Searcher:
    """One search with a workspace of its own, which holds what it last found."""

    def __init__(self, player: Minimax | Mcts, game: BoardGame):
        self.player, self._stop, self._lock = player, np.zeros(1, np.int64), threading.Lock()
        self._set_up(game)

    def _set_up(self, game: BoardGame) -> None:
        self.policy, self.workspace = SearchPolicy(self.player, game), Workspace(game)

    def choose(
        self, match: BoardMatch, waiting: Callable[[], None] = lambda: None, node_limit: int = NO_LIMIT, only: int = -1
    ) -> int:
        """Return the move that it makes in the arena. `waiting` is called now and then during the search.

        Minimax can be held to `only` one move, and gives up after `node_limit` nodes.
        """
        with self._lock:
            try:
                return self._search(match, waiting, node_limit, only)
            except NotNative:
                self._set_up(replace(self.policy.game, engine="python"))
                return self._search(match, waiting, node_limit, only)

    def cancel(self) -> None:
        """From another thread: make a search that is under way raise KeyboardInterrupt."""
        self._stop[0] = 1

    def _search(self, match: BoardMatch, waiting: Callable[[], None], node_limit: int, only: int) -> int:
        work, choose = self.workspace, ROUTINE_TYPE(self.policy.choose)
        work.prepare(self.policy, self._stop)
        work.node_limit, work.only_move, self._stop[0] = node_limit, only, 0
        work.put(0, match.state, match.ply)
        work.arrays["turns"][0] = match.seed, match.ply, match.seat
        self._on_a_thread(lambda _: choose(work.address, 1, 0), waiting)
        work.raise_fault()
        if work.fault == layout.STOPPED:
            raise KeyboardInterrupt
        return int(work.arrays["moves"][0])

    def _on_a_thread(self, search: Callable[[int], object], waiting: Callable[[], None]) -> None:
        """Run a search on a thread of its own, so that this one hears Ctrl-C."""
        long_search = LongSearchNotice(self.policy)

        def wait() -> None:
            long_search.show_if_due()
            waiting()

        with contextlib.closing(Threads(1)) as threads:
            threads.run(search, 1, self.cancel, wait)
