"""`Tree` and a game, compiled together. Each search has a record: an arena of `evo.compiler`, and then its question."""

import functools
import threading
from collections.abc import Callable

from evo.compiler.build import Compiled, Refused
from evo.compiler.read import generated
from evo.compiler.runtime import memory
from evo.compiler.runtime.primitives import (
    Address,
    bits_of,
    call_address,
    call_in,
    like,
    peek,
    peek_float32,
    poke,
    poke_float32,
    root,
    set_root,
)
from evo.search import tree
from sims.board import BoardGame
from sims.board_contract import Position
from sims.contract import GAME_STREAM, PLAYING, State
from sims.game import Game
from sims.observations import Observation

# GIVEN points to the words of a state that is tuples of ints. For any other it points to the moves from the start.
TREE, ROWS, OUTPUTS, MATCH_SEED, SEARCH_SEED, SEAT, PLY, GIVEN, STATUS, RECORD_WORDS = range(
    memory.ARENA_WORDS, memory.ARENA_WORDS + 10
)
GAVE_UP = tree.DONE + 1  # a status: this search needs CPython

_lock = threading.Lock()


class _Ints:
    def __init__(self, address: Address):
        self.address = address

    def __getitem__(self, at: int) -> int:
        return peek(self.address, at)

    def __setitem__(self, at: int, word: int) -> None:
        poke(self.address, at, int(word))


class _Floats:
    def __init__(self, address: Address):
        self.address = address

    def __getitem__(self, at: int) -> float:
        return float(like(0.0, peek(self.address, at)))

    def __setitem__(self, at: int, number: float) -> None:
        poke(self.address, at, bits_of(float(number)))


class _Rows:
    def __init__(self, address: Address):
        self.address = address

    def __getitem__(self, at: int) -> float:
        return peek_float32(self.address, at)

    def __setitem__(self, at: int, number: float) -> None:
        poke_float32(self.address, at, float(number))


def _state_reader(game: BoardGame) -> Callable[[Address], State]:
    """Return `state_from`, written out for this game's tuples."""
    names, places = dict[str, object](peek=peek), iter(range(game.state_size))

    def written(part: State) -> str:
        if not isinstance(part, tuple):
            return f"peek(words, {next(places)})" + " != 0" * isinstance(part, bool)
        name = f"Record{len(names)}" if hasattr(part, "_fields") else ""
        names[name] = type(part)
        return f"{name}({''.join(f'{written(each)}, ' for each in part)})"

    return generated(f"def read(words):\n    return {written(game.initial_state)}", names)


def _routines(game: BoardGame) -> dict[str, Callable[..., int]]:
    """Return the entry points. None of this runs in CPython."""
    read_state = _state_reader(game) if game.state_compiles else None

    def copy(state: State) -> State:
        return game.copy_of(state)

    def root_of(record: Address) -> Position:
        if read_state is not None:
            return Position(read_state(peek(record, GIVEN)), peek(record, SEAT), PLAYING, peek(record, PLY))
        set_root(memory.RANDOM, 2 * peek(record, MATCH_SEED) + GAME_STREAM)
        state = copy(game.start(game.rules))
        position = Position(state, game.seat_of(state, 0), PLAYING)
        for ply in range(peek(record, PLY)):
            game.contract.step(game.rules, position, peek(peek(record, GIVEN), ply), peek(peek(record, GIVEN), ply))
        return position

    def open_tree(record: Address) -> None:
        words = peek(record, TREE)
        views = tree.Memory(_Ints(words), _Floats(words), _Rows(peek(record, ROWS)), _Ints(peek(record, OUTPUTS)))
        set_root(memory.STATE, tree.Tree(game, copy, root_of(record), views))
        set_root(memory.RANDOM, peek(record, SEARCH_SEED))  # The match's own generator is now out of reach.

    def advance(record: Address) -> None:
        poke(record, STATUS, root(memory.STATE).advance())

    def attempt(record: Address, function: Callable[[Address], None]) -> int:
        memory.ready(record)
        if not call_in(record, function, record):
            poke(record, STATUS, GAVE_UP)
        return peek(record, STATUS)

    def search(records: Address, count: int, network: Address, rounds: int) -> int:
        """Run rounds of one simulation in each tree, and return whether any is unfinished."""
        for _ in range(rounds):
            needs_network, unfinished = False, False
            for record in range(records, records + 8 * RECORD_WORDS * count, 8 * RECORD_WORDS):
                if peek(record, STATUS) < tree.DONE:
                    status = attempt(record, advance)
                    needs_network, unfinished = (
                        needs_network or status == tree.NEEDS_NETWORK,
                        unfinished or status < tree.DONE,
                    )
            if not unfinished:
                return 0
            if needs_network:
                call_address(peek(network, 0), peek(network, 1), peek(network, 2), peek(network, 3))
        return 1

    def begin(record: Address) -> int:
        return attempt(record, open_tree)

    def release(record: Address) -> int:
        memory.clear(record)
        return 0

    return {each.__name__: each for each in (begin, search, release)}


class CompiledTree:
    """One game's search. It is compiled once its searches have been asked for enough simulations to repay that."""

    def __init__(self, game: BoardGame):
        self.game, self.simulations = game, 0
        self.code: Compiled | None = None
        self.obstacle: str | None = None  # why it stays in CPython

    def forget_if_stale(self) -> None:
        """Machine code holds the values that the game's globals had when it was compiled."""
        if (code := self.code) and not code.watch.is_unchanged():
            self.code, self.simulations = None, 0

    def compile(self, agrees: Callable[[Compiled], bool]) -> None:
        """`agrees` tells whether machine code grows the trees that CPython grows."""
        with _lock:
            if self.code or self.obstacle:
                return
            try:
                code = Compiled(_routines(self.game), fixed=(Game, Observation))
            except Refused as refusal:
                self.obstacle = str(refusal.obstacle)
            else:
                self.code, self.obstacle = (code, None) if agrees(code) else (None, "it needs CPython's own objects")


@functools.lru_cache(maxsize=32)
def compiled_tree(game: BoardGame) -> CompiledTree:
    return CompiledTree(game)
