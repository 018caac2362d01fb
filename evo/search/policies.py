"""From a player that searches to the record that the compiled searches read."""

import ctypes
import time
from typing import NamedTuple

import numpy as np

from evo.jit.compiling import Callback
from evo.jit.lanes import ROW
from evo.nets.evaluator import forward_routine, program_of
from evo.nets.network import Network
from evo.players import Player
from evo.players.search import FINAL_MOVES, MAX_SIMULATIONS, MAX_TREE_BYTES, Mcts, Minimax, check_network
from evo.search import game_kernels, layout, mcts, negamax, player_kernels
from evo.search.positions import positions_of
from evo.search.rules import rules_of
from evo.search.symmetry import as_played
from sims.board import BoardGame
from sims.game import Game

MAX_TABLE_BITS = 22

_CLOCK = Callback(lambda *_: time.perf_counter_ns(), lambda error: 0)


class Scratch(NamedTuple):
    """The memory that a policy needs in a workspace."""

    rows: int = 0
    frames: int = 1
    table_bytes: int = 0
    tree_bytes: int = 0


def search_of(player: Player, game: Game) -> Minimax | Mcts | None:
    """Return the search by which a player moves, if it does. A network that rates positions looks ahead."""
    if not isinstance(game, BoardGame):
        return None
    if isinstance(player, Network) and len(player.topology.outputs) == 1 != game.moves:
        return Minimax(max(1, game.lookahead), evaluation=player, prunes=True)
    return player if isinstance(player, Minimax | Mcts) else None


class SearchPolicy(layout.PolicyRecord):
    """A search's record, which keeps alive all that it points to."""

    def __init__(self, player: Minimax | Mcts, game: BoardGame):
        player.check(game)
        self.player, self.game, self.rules = player, game, rules_of(game)
        self.address, self.scratch = ctypes.addressof(self), Scratch()
        self.to_the_end = isinstance(player, Minimax) and player.depth is None
        if isinstance(player, Minimax):
            self._use_minimax(player)
        else:
            self._use_mcts(player)

    def _rate_with(self, network: Network) -> None:
        check_network(network, self.game)
        network = as_played(network, self.game)
        self._program = program_of(network.topology)
        self._weights = self._program.weights(network.parameters)
        self._outputs = np.array(network.topology.outputs, np.int64) * ROW
        self.scratch = self.scratch._replace(rows=self._program.rows)
        self.encode = self.rules.address(game_kernels.encode_states)
        self.forward, self.program = forward_routine().address, self._program.address
        self.weights, self.outputs = self._weights.ctypes.data, self._outputs.ctypes.data
        rates_moves = len(network.topology.outputs) > 1
        self.rate = player_kernels.compiled(player_kernels.rate_moves if rates_moves else player_kernels.rate_positions)

    def _use_minimax(self, player: Minimax) -> None:
        game = self.game
        self.depth, self.prunes = min(player.depth or game.longest, game.longest), player.prunes
        entries = 1 << min(MAX_TABLE_BITS, 4 + 3 * self.depth // 2) if player.prunes else 0
        self.scratch = Scratch(frames=self.depth + 1, table_bytes=entries * layout.ENTRY_BYTES)
        self.choose, self.search = negamax.routines()
        self.expand, self.table_mask = self.rules.address(game_kernels.expand), entries - 1
        # On the way to the end, one value for all unfinished positions prunes far more than an evaluation would.
        if player.evaluation is not None:
            self._rate_with(player.evaluation)
        elif player.depth is not None and game.evaluate:
            self.rate = self.rules.address(game_kernels.rate)

    def _use_mcts(self, player: Mcts) -> None:
        self.simulations, self.cap = player.simulations or MAX_SIMULATIONS, player.cap or 0
        nodes = 1 + self.game.moves * (self.cap or 2 * self.simulations)
        self.tree_bytes = min(MAX_TREE_BYTES, nodes * (layout.NODE_BYTES + 8 * positions_of(self.game).size))
        self.scratch = Scratch(tree_bytes=self.tree_bytes)
        self.choose, self.expand = mcts.choose_routine(), self.rules.address(game_kernels.expand)
        self.playout = self.rules.address(game_kernels.playout)
        self.exploration, self.final = player.c, FINAL_MOVES.index(player.final)
        if player.seconds:
            self.nanoseconds, self.clock = max(1, round(player.seconds * 1e9)), _CLOCK.address
        if player.prior is not None:
            self._rate_with(player.prior)
