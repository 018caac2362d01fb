"""Asking any player for its move in a `BoardMatch`, through the arena's own routines."""

from collections.abc import Callable
from typing import Self

import numpy as np

from evo.engine.backends.base import MatchView
from evo.engine.batch import Agent
from evo.engine.layout import CONTROLS, NOT_ITS_TURN, SEAT, SEED, SKIPPED, STEP, WAITING, layout_of
from evo.jit.compiling import aligned_rows
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import Bot
from evo.players.handicap import handicap_of
from evo.players.search import Mcts
from evo.search.policies import search_of
from evo.search.searcher import Searcher
from evo.search.tree import CHOSEN
from evo.search.tree_searcher import Question, TreeSearcher, needs_tree
from sims.board import BoardGame
from sims.board_contract import Position
from sims.boardmatch import BoardMatch, blamed
from sims.contract import PLAYING
from sims.errors import UserError


class Mover(MatchView):
    """Gives the move that a player makes in the arena. It may be asked about any position, in any order."""

    def __init__(self, player: Player, game: BoardGame):
        self.player = player
        self._set_up(game)

    def _set_up(self, game: BoardGame) -> None:
        self.game, player = game, self.player
        search = search_of(player, game)
        uses_tree = search is not None and needs_tree(search, game)
        self.searcher = Searcher(search, game) if search and not uses_tree else None  # It holds what it last found.
        self._tree_searcher = TreeSearcher(search, game) if isinstance(search, Mcts) and uses_tree else None
        self.tree: np.ndarray | None = None  # the last one that it grew
        self._cancelled = False
        self._agent = None if search else Agent(player, game, self)
        self._side = aligned_rows(layout_of(game).side)
        self._side.view(np.int32)[SKIPPED, 1:] = 1
        self._remembers = _remembers(player)
        self._followed: tuple[int, ...] = ()  # the seed, the opening, the seat and the moves that it has last seen

    def __reduce__(self) -> tuple[type[Self], tuple[Player, BoardGame]]:
        """A copy is built anew, as addresses cannot be copied and no move depends on an earlier question."""
        return type(self), (self.player, self.game)

    def choose(self, match: BoardMatch, waiting: Callable[[], None] = lambda: None) -> int:
        """Return the player's move. `waiting` is called now and then during a search."""
        if match.outcome != PLAYING:
            raise UserError("The game is over, so there is no move to choose.")
        if (self.game.name, self.game.state_size) != (match.game.name, match.game.state_size):
            raise UserError(f"This player is for {self.game.name}, and the match is one of {match.game.name}.")
        if match.game.state is not self.game.state or match.game.members != self.game.members:
            # The game's file was loaded twice, and one load's functions do not know the other's classes and Enums.
            self._set_up(match.game.with_rules(self.game.rule_values))
        if self.searcher:
            return self.searcher.choose(match, waiting)
        if self._tree_searcher:
            return self._search(self._tree_searcher, match, waiting)
        line, followed, first = (match.seed, match.opening, match.seat, *match.moves), self._followed, match.ply
        if self._remembers:  # Replay the plies that it has not seen, to bring its memory up to date.
            goes_on = followed and len(followed) < len(line) and line[: len(followed)] == followed
            first = match.ply - (len(line) - len(followed)) + 1 if goes_on else match.opening
        self._followed = ()
        for ply in range(first, match.ply + 1):
            self._decide(match, ply)
        self._followed = line
        return int(self._side[CONTROLS, 0])

    def cancel(self) -> None:
        """From another thread: make a search that is under way raise KeyboardInterrupt."""
        self._cancelled = True
        if self.searcher:
            self.searcher.cancel()
        elif self._agent and self._agent.controller.plain:
            self._agent.controller.plain.cancel()

    def position(self, side: int, lane: int) -> Position:
        return self._position

    def _search(self, searcher: TreeSearcher, match: BoardMatch, waiting: Callable[[], None]) -> int:
        def wait() -> None:
            waiting()
            if self._cancelled:
                raise KeyboardInterrupt

        self._cancelled = False
        question = Question(_position_at(match, match.ply), max(match.seed, ~match.seed))
        self.tree = searcher.search([question], wait)[0]
        return int(self.tree[CHOSEN])

    def _decide(self, match: BoardMatch, ply: int) -> None:
        assert self._agent
        words, acts = self._side.view(np.int32), match.seats[ply] == match.seat
        words[SEED], words[STEP], words[SEAT] = match.seed, ply - match.opening, match.seat
        words[WAITING] = 0 if acts else NOT_ITS_TURN
        self._position = _position_at(match, ply)
        with blamed(self.game, match.seed):
            seen = self.game.contract.observe(match.rules, self._position, match.seat)
        self._side[-len(seen) :, 0] = seen
        self._agent.decide(self._side.ctypes.data)


def _position_at(match: BoardMatch, ply: int) -> Position:
    position = Position(match.states[ply], match.seats[ply], PLAYING, ply)
    position.moves = match.moves[:ply]
    return position


def _remembers(player: Player) -> bool:
    handicap = handicap_of(player)
    match handicap.player:
        case Network(topology) if topology.memory:
            return True
        case Bot() as bot if "memory" in bot.extras:
            return True
    return handicap.delay > 0 or handicap.hold > 1
