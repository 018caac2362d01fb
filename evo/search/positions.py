"""How a position lies in the searches' memory, where each takes the same number of words."""

import ctypes
import functools
import itertools
import weakref

from evo.search.chance import generators_in
from evo.search.diagnosis import not_native
from sims.board import BoardGame, endless
from sims.board_states import State, numbers_in, shape_of, state_from
from sims.errors import UserError
from sims.global_random import Tripwire

_CACHED_STATES = 2000  # for each root
_NAME_BYTES = 16


class Root:
    """A position that a search begins with, and the states that it has lately reached from there."""

    def __init__(self, state: State, ply: int):
        self.state, self.ply, self.reached = state, ply, dict[bytes, State]()


class Packed:
    """A position is its state, which is tuples of ints: a word for each."""

    def __init__(self, game: BoardGame):
        self.game, self.start, self.size = game, game.initial_state, game.state_size
        self._words, self._shape = ctypes.c_int64 * self.size, shape_of(self.start)

    def read(self, address: int) -> State:
        return state_from(self.start, iter(self._words.from_address(address)[:]))

    def write(self, address: int, position: State) -> None:
        if shape_of(position) != self._shape:
            raise not_native(self.game)
        self._words.from_address(address)[:] = list(numbers_in(position))

    def of(self, root: Root) -> State:
        return root.state

    def after(self, position: State, move: int) -> State:
        return self.game.after(position, move)

    def ply(self, position: State) -> int:
        """Return 0. Only `observe` needs the ply, to know the seat."""
        return 0

    def state(self, position: State) -> State:
        return position


class Lines:
    """A position is the name of a root and the moves from there, so that its state may be any Python object.

    A move takes two bytes that are not zero, and a zero ends the line.
    """

    start = b""  # It has no root, and only fills unused places.

    def __init__(self, game: BoardGame):
        self.game, self.size = game, (game.longest + 2) // 4 + 1 + _NAME_BYTES // 8
        self._roots, self._numbers = weakref.WeakValueDictionary[bytes, Root](), itertools.count()
        self._tripwire = Tripwire(game.generators()) if game.observe else None

    def read(self, address: int) -> bytes:
        return ctypes.string_at(address)

    def write(self, address: int, position: bytes) -> None:
        if (self.ply(position) or 0) > self.game.longest + 1:
            raise endless(self.game)
        ctypes.memmove(address, position + b"\0", len(position) + 1)

    def of(self, root: Root) -> bytes:
        """Return a root's position, which holds for as long as the caller keeps the root."""
        if self._tripwire and generators_in(root.state):
            raise self._has_chance()
        self._roots[name := b"%0*x" % (_NAME_BYTES, next(self._numbers))] = root
        return name

    def after(self, position: bytes, move: int) -> bytes:
        return position + bytes((1 + move // 255, 1 + move % 255))

    def ply(self, position: bytes) -> int | None:
        """Return how many moves of its match come before a position, or None if its search is over."""
        root = self._roots.get(position[:_NAME_BYTES])
        return None if root is None else root.ply + (len(position) - _NAME_BYTES) // 2

    def state(self, position: bytes) -> State:
        """Return a position's state, played on from the latest one that is cached. It must not be changed."""
        root, known = self._roots[position[:_NAME_BYTES]], len(position)
        if len(root.reached) > _CACHED_STATES:
            root.reached.clear()
        while known > _NAME_BYTES and position[:known] not in root.reached:
            known -= 2
        state = root.reached.get(position[:known], root.state)
        for at in range(known, len(position), 2):
            move = 255 * (position[at] - 1) + position[at + 1] - 1
            state = root.reached[position[: at + 2]] = self._played(state, move)
        return state

    def _played(self, state: State, move: int) -> State:
        """Return the state after a move, which must leave nothing to chance. Call it inside `guard()`."""
        if self._tripwire:
            self._tripwire.set()
        after = self.game.after(state, move)
        if self._tripwire and self._tripwire.tripped:
            raise self._has_chance()
        return after

    def _has_chance(self) -> UserError:
        return UserError(
            f"A move in {self.game.name} may draw a random number, and minimax cannot weigh chances. "
            "Use mcts, which samples them."
        )


@functools.lru_cache(maxsize=8)
def positions_of(game: BoardGame) -> Packed | Lines:
    return Packed(game) if game.state_compiles and game.engine != "python" else Lines(game)
