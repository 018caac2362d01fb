"""From a player to the record that the compiled code asks for moves."""

import ctypes
import time
from typing import Any, NamedTuple

import numpy as np

from evo.engine.board import layout, mcts, negamax, routines, rules
from evo.engine.board.plain import PlainPlayer
from evo.engine.board.symmetry import as_played
from evo.jit.compiling import ROUTINE_TYPE
from evo.nets.evaluator import forward_routine, program_of
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import Baseline, Bot
from evo.players.matchbox import Matchbox
from evo.players.search import FINAL_MOVES, MAX_SIMULATIONS, Mcts, Minimax, check_network
from sims.board import BoardGame
from sims.compiler import records
from sims.errors import UserError

MAX_TREE_BYTES = 256 * 2**20  # for each thread; a full tree stops growing, and the search goes on
MAX_TABLE_BITS = 22

_clock = ROUTINE_TYPE(lambda *_: time.perf_counter_ns())


class Needs(NamedTuple):
    """Scratch memory."""

    rows: int = 0
    frames: int = 1
    entry_bytes: int = 0
    tree_bytes: int = 0


class MovePolicy:
    def __init__(self, player: Player, game: BoardGame):
        self.game, self.needs = game, Needs()
        self.plain: PlainPlayer | None = None
        self._record = np.zeros(1, layout.PLAYER)
        self.address = self._record.ctypes.data
        if isinstance(player, Network) and len(player.topology.outputs) == 1 != game.moves:
            player = Minimax(max(1, game.rules.lookahead), evaluation=player, prunes=True)
        self.player = player
        self.searches = isinstance(player, Minimax | Mcts)
        self.to_the_end = isinstance(player, Minimax) and player.depth is None
        if isinstance(player, Network):
            self._set(choose=rules.routine(game, "policy"))
            self._use_network(player)
        elif isinstance(player, Minimax):
            self._set_minimax(player)
        elif isinstance(player, Mcts):
            self._set_mcts(player)
        elif isinstance(player, Baseline):
            choose = routines.compiled(routines.choose_blindly)
            self._set(choose=choose, expand=rules.routine(game, "expand"), random=player.random)
        elif isinstance(player, Bot | Matchbox):
            self.plain = PlainPlayer(player, game)
            self._set(choose=_address_of(self.plain.routine))
        else:
            raise UserError(f"{type(player).__name__} players cannot play {game.name}, which is a board game.")

    @property
    def choose(self) -> int:
        """The address of its routine."""
        return int(self._record[0]["choose"])

    def _set(self, **fields: Any) -> None:
        record = self._record[0]
        for name, value in fields.items():
            record[name] = value

    def _use_network(self, network: Network) -> None:
        check_network(network, self.game)
        network = as_played(network, self.game)
        self._program = program_of(network.topology)
        self._weights = self._program.weights(network.parameters)
        self.needs = self.needs._replace(rows=self._program.rows)
        self._set(
            encode=rules.routine(self.game, "encode"), forward=forward_routine().address,
            program=self._program.address, weights=self._weights.ctypes.data,
        )  # fmt: skip

    def _rate_with(self, network: Network) -> None:
        self._use_network(network)
        rates_moves = len(network.topology.outputs) > 1
        self._set(rate=routines.compiled(routines.rate_moves if rates_moves else routines.rate_positions))

    def _set_minimax(self, player: Minimax) -> None:
        game = self.game
        player.check(game)
        depth = min(player.depth or game.longest, game.longest)
        entries = 1 << min(MAX_TABLE_BITS, 4 + 3 * depth // 2) if player.prunes else 0
        self.needs = Needs(frames=depth + 1, entry_bytes=entries * layout.ENTRY_BYTES)
        choose, search = negamax.routines()
        self._set(choose=choose, search=search, expand=rules.routine(game, "expand"))
        self._set(depth=depth, prunes=player.prunes, last_entry=entries - 1)
        # On the way to the end, one value for all unfinished positions prunes far more than an evaluation would.
        if player.evaluation is not None:
            self._rate_with(player.evaluation)
        elif player.depth is not None and game.evaluate:
            self._set(rate=rules.routine(game, "evaluate"))

    def _set_mcts(self, player: Mcts) -> None:
        game, simulations = self.game, player.simulations or MAX_SIMULATIONS
        node_bytes = layout.NODE_BYTES + 8 * records.size(game.state)
        tree_bytes = min(MAX_TREE_BYTES, node_bytes * (1 + game.moves * (player.cap or 2 * simulations)))
        self.needs = Needs(tree_bytes=tree_bytes)
        self._set(choose=mcts.choose_routine(), simulations=simulations, cap=player.cap or 0, tree_bytes=tree_bytes)
        self._set(expand=rules.routine(game, "expand"), playout=rules.routine(game, "playout"))
        self._set(exploration=player.c, final=FINAL_MOVES.index(player.final))
        if player.seconds:
            self._set(nanoseconds=max(1, round(player.seconds * 1e9)), clock=_address_of(_clock))
        if player.prior is not None:
            self._rate_with(player.prior)


def _address_of(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0
