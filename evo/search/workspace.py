"""One thread's memory, and the reasons why its work can stop."""

import ctypes

import numpy as np

from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES, ROW
from evo.search import layout
from evo.search.diagnosis import not_native, raise_cause
from evo.search.policies import SearchPolicy
from evo.search.positions import Root, positions_of
from evo.search.rules import rule_words
from sims.board import BoardGame, endless
from sims.boardmatch import blamed
from sims.contract import PLAYING, State

NO_LIMIT = 2**62


class Workspace(layout.WorkspaceRecord):
    """A thread's record, with the `arrays` that it points to."""

    def __init__(self, game: BoardGame):
        self.game, self.positions, self.address = game, positions_of(game), ctypes.addressof(self)
        self.arrays: dict[str, np.ndarray] = {}
        self._roots: dict[int, Root] = {}
        # Networks read whole rows of states, so the unused places must hold one that can occur.
        start = np.zeros(self.positions.size, np.int64)
        self.positions.write(start.ctypes.data, self.positions.start)
        self._keep("rules", rule_words(game))
        self._keep("leaves", np.tile(start, LANES))
        self._keep("states", np.tile(start, (LANES, 1)))
        self._keep("turns", np.zeros(LANES, np.dtype(layout.Turn)))
        self._keep("moves", np.zeros(LANES, np.int32))
        self.position = self.states
        self.state_bytes, self.longest = start.nbytes, game.longest
        self.frame_bytes = layout.FRAME_BYTES + game.moves * (layout.CHILD_BYTES + start.nbytes)

    def prepare(self, policy: SearchPolicy, stop: np.ndarray) -> None:
        """Make room for a search, and forget the last one's fault. Another thread sets `stop[0]` to end it."""
        if self.arrays.get("stop") is not stop:
            self._keep("stop", stop)
        rows, frames, table, tree = policy.scratch
        if len(self.arrays.get("rows", ())) <= rows:
            self._keep("rows", aligned_rows(rows + 1))
            self.rows += ROW  # The row before a network's is for a flag or a number in each lane.
        for name, size in (("frames", frames * self.frame_bytes), ("entries", table), ("tree", tree)):
            if size and (name not in self.arrays or self.arrays[name].nbytes < size):
                self._keep(name, np.zeros(size // 8 + 1, np.int64))
        self.policy, self.fault, self.node_limit, self.only_move = policy.address, 0, NO_LIMIT, -1

    def put(self, lane: int, state: State, ply: int) -> None:
        """Give a lane a position to search."""
        root = self._roots[lane] = Root(state, ply)
        self.positions.write(self.states + lane * self.state_bytes, self.positions.of(root))

    def raise_fault(self) -> None:
        """Raise the error that stopped the work, if the game is to blame."""
        if self.fault not in (layout.ENDLESS, layout.NO_MOVE, layout.GAME_FAILED):
            return
        with blamed(game := self.game, self.seed):
            position = self.positions.read(self.position)
            state = self.positions.state(position)
            for move in game.legal_moves(state) if game.observe and game.outcome_of(state) == PLAYING else ():
                self.positions.state(self.positions.after(position, move))  # It refuses a move that draws.
        raise_cause(game, state, self.seed)
        raise endless(game) if self.fault == layout.ENDLESS else not_native(game)

    def _keep(self, name: str, array: np.ndarray) -> None:
        self.arrays[name] = array
        setattr(self, name, array.ctypes.data)
