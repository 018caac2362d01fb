"""One thread's memory, and the reasons why its work can stop."""

from collections.abc import Iterable

import numpy as np

from evo.engine.board import layout
from evo.engine.board.policies import MovePolicy
from evo.engine.board.scheduler import QUEUE_LENGTH, QUEUES
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES, ROW
from sims.board import BoardGame, words_of
from sims.boardmatch import BoardMatch, endless
from sims.compiler import records
from sims.errors import UserError

NO_LIMIT = 2**62


class Workspace:
    """`stop` is an int64 that another thread sets to end the work."""

    def __init__(self, game: BoardGame, stop: np.ndarray):
        self.game = game
        self._record = np.zeros(1, layout.DESK)
        self.fields, self.address = self._record[0], self._record.ctypes.data
        self.memory: dict[str, np.ndarray] = {}
        # Networks read whole rows of states, so the unused places must hold one that can occur.
        try:
            start = np.array(words_of(BoardMatch(game).state), np.int64)
        except OverflowError:
            raise UserError(f"Every number in a state of {game.name} must fit in 64 bits with its sign.") from None
        tickets = np.zeros(QUEUE_LENGTH * layout.TICKET_BYTES // 8, np.int64)
        kinds = records.field_types(type(game.rules)).values()
        rules = [np.float64(v).view(np.int64) if k is float else v for k, v in zip(kinds, game.rules, strict=True)]
        self._keep("rules", np.array(rules, np.int64))
        self._keep("queues", np.tile(np.concatenate([np.tile(start, QUEUE_LENGTH), tickets]), QUEUES))
        self._keep("leaves", np.tile(start, LANES))
        self._keep("states", np.tile(start, (LANES, 1)))
        self._keep("tickets", np.zeros(LANES, layout.TICKET))
        self._keep("moves", np.zeros(LANES, np.int32))
        self._keep("stop", stop)
        self.fields["state_bytes"], self.fields["longest"] = start.nbytes, game.longest
        self.fields["frame_bytes"] = layout.FRAME_BYTES + game.moves * (layout.CHILD_BYTES + start.nbytes)

    def prepare(self, choosers: Iterable[MovePolicy]) -> None:
        """Make room for these players, and forget the last fault."""
        rows, frames, entries, tree = map(max, zip(*(chooser.needs for chooser in choosers), strict=True))
        if len(self.memory.get("rows", ())) <= rows:
            self._keep("rows", aligned_rows(rows + 1))
            self.fields["rows"] += ROW  # The row before a network's holds its best output so far.
        for name, size in (("frames", frames * self.fields["frame_bytes"]), ("entries", entries), ("tree", tree)):
            if size and (name not in self.memory or self.memory[name].nbytes < size):
                self._keep(name, np.zeros(size // 8 + 1, np.int64))
        self.fields["fault"], self.fields["allowance"] = 0, NO_LIMIT

    def raise_fault(self) -> None:
        """If the game is to blame."""
        name, fault = self.game.name, self.fields["fault"]
        if fault == layout.ENDLESS:
            raise endless(self.game)
        if fault == layout.NO_MOVE:
            raise UserError(
                f"A position of {name} has no legal move, yet its `outcome` is PLAYING. End the game there."
            )
        if fault == layout.GAME_RAISED:
            raise UserError(f"The game {name} raised an error. `evoduel check` on its file shows where.")

    def _keep(self, name: str, array: np.ndarray) -> None:
        self.memory[name], self.fields[name] = array, array.ctypes.data
