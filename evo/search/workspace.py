"""One thread's memory, and the reasons why its work can stop."""

import ctypes
from collections.abc import Iterable

import numpy as np

from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES, ROW
from evo.search import layout
from evo.search.diagnosis import raise_cause
from evo.search.policies import MovePolicy
from evo.search.positions import positions_of
from evo.search.scheduler import QUEUE_LENGTH, QUEUES
from sims.board import BoardGame
from sims.boardmatch import blamed, endless
from sims.errors import UserError

NO_LIMIT = 2**62


class Workspace(layout.WorkspaceRecord):
    """A thread's record, with the `arrays` that it points to. Another thread sets `stop[0]` to end the work."""

    def __init__(self, game: BoardGame, stop: np.ndarray):
        self.game, self.positions, self.address = game, positions_of(game), ctypes.addressof(self)
        self.arrays: dict[str, np.ndarray] = {}
        # Networks read whole rows of states, so the unused places must hold one that can occur.
        start = np.zeros(self.positions.size, np.int64)
        self.positions.write(start.ctypes.data, self.positions.start)
        turns = np.zeros(QUEUE_LENGTH * layout.TURN_BYTES // 8, np.int64)
        typed = zip(game.rule_types().values(), game.rule_values.values(), strict=True)
        rules = [np.float64(value).view(np.int64) if kind is float else value for kind, value in typed]
        self._keep("rules", np.array(rules, np.int64))
        self._keep("queues", np.tile(np.concatenate([np.tile(start, QUEUE_LENGTH), turns]), QUEUES))
        self._keep("leaves", np.tile(start, LANES))
        self._keep("states", np.tile(start, (LANES, 1)))
        self._keep("turns", np.zeros(LANES, np.dtype(layout.Turn)))
        self._keep("moves", np.zeros(LANES, np.int32))
        self._keep("stop", stop)
        self.position = self.states
        self.state_bytes, self.longest, self.only_move = start.nbytes, game.longest, -1
        self.frame_bytes = layout.FRAME_BYTES + game.moves * (layout.CHILD_BYTES + start.nbytes)

    def prepare(self, policies: Iterable[MovePolicy]) -> None:
        """Make room for these policies, and forget the last fault."""
        rows, frames, table, tree = map(max, zip(*(policy.scratch for policy in policies), strict=True))
        if len(self.arrays.get("rows", ())) <= rows:
            self._keep("rows", aligned_rows(rows + 1))
            self.rows += ROW  # The row before a network's is for a flag or a number in each lane.
        for name, size in (("frames", frames * self.frame_bytes), ("entries", table), ("tree", tree)):
            if size and (name not in self.arrays or self.arrays[name].nbytes < size):
                self._keep(name, np.zeros(size // 8 + 1, np.int64))
        self.fault, self.node_limit = 0, NO_LIMIT

    def raise_fault(self) -> None:
        """Raise the error that stopped the work, if the game is to blame."""
        if self.fault not in (layout.ENDLESS, layout.NO_MOVE, layout.GAME_FAILED):
            return
        with blamed(game := self.game, self.seed):
            state = self.positions.state(self.positions.read(self.position))
        raise_cause(game, state, self.seed)
        if self.fault == layout.ENDLESS:
            raise endless(game)
        raise UserError(
            f"The game {game.name} raised an error in the match with seed {self.seed}, at {state!r:.200}, and does not "
            "when it is asked again. Look for chance, or for a number that outgrows 64 bits on its way."
        )

    def _keep(self, name: str, array: np.ndarray) -> None:
        self.arrays[name] = array
        setattr(self, name, array.ctypes.data)
