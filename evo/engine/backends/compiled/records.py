"""A lane's record, seen from Python, and the same match in CPython."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evo.compiler.build import Compiled
from evo.engine.backends.compiled import routines as words
from evo.engine.backends.compiled.bots import Decider
from evo.players.bots import MEMORY_SIZE
from sims.game import Game
from sims.global_random import OwnRandom
from sims.python_match import PythonMatch


class Log(NamedTuple):
    """A match's seed and all that was done in it, as `routines.py` keeps them."""

    seed: int
    flags: np.ndarray  # int32, (steps,)
    changes: np.ndarray  # float32, (changed steps, both seats' controls)


def _array(address: int, dtype: type[np.generic], count: int) -> np.ndarray:
    return np.frombuffer(ctypes.string_at(address, 4 * count) if count else b"", dtype)


class Records:
    """Owns some records, and the memory that machine code has taken for them."""

    def __init__(self, code: Compiled, game: Game, count: int):
        self._code, self._width = code, sum(map(len, game.controls))
        self.words = np.zeros((count, words.RECORD_WORDS), np.int64)
        weakref.finalize(self, _release, code.function("release"), self.words).atexit = False

    def address(self, at: int) -> int:
        return int(self.words.ctypes.data + at * self.words.strides[0])

    def log(self, at: int) -> Log:
        own = self.words[at].tolist()
        changes = _array(own[words.CHANGES], np.float32, own[words.CHANGE_COUNT] * self._width)
        return Log(
            own[words.OWN_SEED], _array(own[words.FLAGS], np.int32, own[words.STEPS]), changes.reshape(-1, self._width)
        )

    def replay(self, at: int, log: Log, seat: int, cell: int) -> bool:
        """Make a record that of this match. Return whether machine code could play it. It writes into `cell`'s lane."""
        own = self.words[at]
        if self._code.function("reserve")(self.address(at), len(log.flags)) < 0:
            raise MemoryError
        for word, array in ((words.FLAGS, log.flags), (words.CHANGES, log.changes)):
            ctypes.memmove(int(own[word]), array.tobytes(), array.nbytes)
        own[[words.OWN_SEED, words.OWN_SEAT, words.CHANGE_COUNT]] = log.seed, seat, len(log.changes)
        return self._code.function("replay")(self.address(at), cell, len(log.flags)) > 0


def _release(release: Callable[[int], int], records: np.ndarray) -> None:
    for record in records:
        release(record.ctypes.data)


class Shadow:
    """A match in CPython that follows a log. Use it inside `guard()`."""

    def __init__(self, game: Game, deciders: Sequence[Decider], seed: int, sums: bool = False):
        """With `sums`, it keeps the checksum that machine code keeps."""
        self.match, self.checksum, self._deciders, self._sums = PythonMatch(game), 0, deciders, sums
        self._seats: dict[int, tuple[OwnRandom, list[float]]] = {}
        self._changes, self._asked, self._first_width = 0, 0, len(game.controls[0])
        self.match.begin(seed)
        self._add(*self.match.numbers)

    def follow(self, log: Log, asked: int = 0) -> None:
        """Play the steps that it has not played yet. `asked` has the bots that were asked after the last one."""
        for flags in log.flags[self.match.steps :].tolist():
            self.ask_all(flags)
            self._changes += flags & words.CHANGED
            self.step(log.changes[self._changes - 1].tolist(), flags)
        self.ask_all(asked)

    def step(self, controls: Sequence[float], flags: int) -> None:
        self.match.step(controls[: self._first_width], controls[self._first_width :])
        self._asked = 0
        if not flags & words.NOT_SEEN:
            self._add(*self.match.numbers)

    def ask_all(self, flags: int) -> None:
        for seat in range(2):
            if (number := flags >> 8 + 8 * seat & 0xFF) and not self._asked >> seat & 1:
                self.ask(number, seat)

    def ask(self, number: int, seat: int) -> Sequence[float]:
        match = self.match
        if seat not in self._seats:
            self._seats[seat] = OwnRandom(), [0.0] * MEMORY_SIZE
            self._seats[seat][0].enter_seeded(match.seed, seat)
            self._seats[seat][0].leave()
        generators, memory = self._seats[seat]
        generators.enter()
        numbers = self._deciders[number - 1](match.state, match.seen[seat], match.seed, match.steps, seat, memory)
        generators.leave()
        self._asked |= 1 << seat
        self._add(numbers, is_answer=True)
        return numbers

    def _add(self, *lists: Sequence[float], is_answer: bool = False) -> None:
        totals = [_total(numbers) for numbers in lists] if self._sums else []
        for total in totals:
            self.checksum = (self.checksum * (1 if is_answer else words.CHECKSUM_FACTOR) + total) % 2**64

    def agrees_with(self, record: np.ndarray) -> bool:
        checksum, outcome = record[[words.CHECKSUM, words.OUTCOME]].tolist()
        return (checksum % 2**64, outcome) == (self.checksum, self.match.outcome)


def _total(numbers: Sequence[float]) -> int:
    bits = np.array(numbers, np.float64).view(np.int64)
    return int((bits ^ (bits >> 31)) @ np.arange(1, 2 * len(bits), 2))
