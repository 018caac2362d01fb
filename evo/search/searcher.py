"""Asking one player about one position at a time."""

import contextlib
import ctypes
import threading
import time
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np

from evo.jit.compiling import ROUTINE_TYPE
from evo.players import Player
from evo.search import layout
from evo.search.policies import MovePolicy
from evo.search.python_players import turn_of
from evo.search.workspace import NO_LIMIT, Workspace
from evo.threads import Threads
from sims.board import BoardGame
from sims.boardmatch import BoardMatch
from sims.errors import UserError, notice
from sims.game import PLAYING

SECONDS_BEFORE_NOTICE = 5.0


class LongSearchNotice:
    """Says once, when a search to the end takes long, that it may never finish."""

    def __init__(self, policies: Iterable[MovePolicy]):
        self._pending = any(policy.to_the_end for policy in policies)
        self._due = time.monotonic() + SECONDS_BEFORE_NOTICE

    def show_if_due(self) -> None:
        if self._pending and time.monotonic() > self._due:
            self._pending = False
            notice(
                "A search with no depth goes to the end of the game, which from here may take hours or never finish. "
                "Ctrl-C stops it. To limit it, give a depth, as in alphabeta:depth=8."
            )


class Searcher:
    """One player with a workspace of its own, which holds what the last search found."""

    def __init__(self, player: Player, game: BoardGame):
        self.player, self.policy = player, MovePolicy(player, game)
        self._stop = np.zeros(1, np.int64)
        self.workspace = Workspace(game, self._stop)
        self.workspace.policy = self.policy.address
        self.workspace.prepare([self.policy])
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type[Self], tuple[Player, BoardGame]]:
        """Make a copy afresh. All else here is addresses, and no move depends on an earlier search."""
        return type(self), (self.player, self.policy.game)

    def choose(
        self, match: BoardMatch, waiting: Callable[[], None] = lambda: None, node_limit: int = NO_LIMIT, only: int = -1
    ) -> int:
        """Return the player's move, as in the arena. `waiting` is called now and then during a search.

        Minimax can be held to `only` one move, and gives up after `node_limit` nodes.
        """
        if match.outcome != PLAYING:
            raise UserError("The game is over, so there is no move to choose.")
        game = self.policy.game
        if (game.name, game.state_size) != (match.game.name, match.game.state_size):
            raise UserError(f"This player is for {game.name}, and the match is one of {match.game.name}.")
        with self._lock:
            if self.policy.python:
                return self.policy.python.choose_in(match)
            work, turn = self.workspace, turn_of(match, match.ply)
            work.fault, work.node_limit, work.only_move, self._stop[0] = 0, node_limit, only, 0
            work.positions.write(work.states, work.positions.of(match))
            ctypes.memmove(work.turns, ctypes.addressof(turn), layout.TURN_BYTES)
            return self._run(waiting)

    def _run(self, waiting: Callable[[], None]) -> int:
        work, choose = self.workspace, ROUTINE_TYPE(self.policy.choose)
        if self.policy.searches or self.policy.rules.in_python:
            self._on_a_thread(lambda _: choose(work.address, 1, 0), waiting)
        else:
            choose(work.address, 1, 0)
        work.raise_fault()
        if work.fault == layout.STOPPED:
            raise KeyboardInterrupt
        return int(work.arrays["moves"][0])

    def cancel(self) -> None:
        """From another thread: make a search that is under way raise KeyboardInterrupt."""
        self._stop[0] = 1

    def _on_a_thread(self, search: Callable[[int], object], waiting: Callable[[], None]) -> None:
        """Run a search on a thread of its own, so that this one hears Ctrl-C."""
        long_search = LongSearchNotice([self.policy])

        def wait() -> None:
            long_search.show_if_due()
            waiting()

        with contextlib.closing(Threads(1)) as threads:
            threads.run(search, 1, self.cancel, wait)
