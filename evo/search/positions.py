"""How a position lies in the searches' memory, where each takes the same number of words."""

import ctypes
import functools
from collections.abc import Sequence

from evo.search.diagnosis import not_native
from sims.board import BoardGame, endless
from sims.board_states import State, numbers_in, shape_of, state_from

_CACHED_STATES = 20_000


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

    def of(self, state: State, moves: Sequence[int]) -> State:
        return state

    def after(self, position: State, move: int) -> State:
        return self.game.after(position, move)

    def state(self, position: State) -> State:
        return position


class Lines:
    """A position is the moves that lead to it, so that its state may be any Python object.

    A move takes two bytes that are not zero, and a zero ends the line.
    """

    start = b""

    def __init__(self, game: BoardGame):
        self.game, self.size = game, (game.longest + 2) // 4 + 1
        self._states: dict[bytes, State] = {}

    def read(self, address: int) -> bytes:
        return ctypes.string_at(address)

    def write(self, address: int, position: bytes) -> None:
        if len(position) >= 8 * self.size:
            raise endless(self.game)
        ctypes.memmove(address, position + b"\0", len(position) + 1)

    def of(self, state: State, moves: Sequence[int]) -> bytes:
        return functools.reduce(self.after, moves, self.start)

    def after(self, position: bytes, move: int) -> bytes:
        return position + bytes((1 + move // 255, 1 + move % 255))

    def state(self, position: bytes) -> State:
        """Return a position's state, played on from the latest one that is cached. It must not be changed."""
        if len(states := self._states) > _CACHED_STATES:
            states = self._states = {}
        known = len(position)
        while known and position[:known] not in states:
            known -= 2
        state = states[position[:known]] if known else self.game.initial_state
        for at in range(known, len(position), 2):
            move = 255 * (position[at] - 1) + position[at + 1] - 1
            state = states[position[: at + 2]] = self.game.after(state, move)
        return state


@functools.lru_cache(maxsize=8)
def positions_of(game: BoardGame) -> Packed | Lines:
    return Packed(game) if game.state_compiles and game.engine != "python" else Lines(game)
