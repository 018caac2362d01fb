"""Swapping the state of `random` and `numpy.random`, so that matches which take turns each have their own."""

import ctypes
import marshal
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from sims import generators
from sims.draws import seed_global_random
from sims.generators import Generator, GeneratorState

_MT19937_BYTES = 4 * 625  # the words and the position among them

Generators = tuple[bytes, float | None, bytes, list[GeneratorState]]  # of `random`, `numpy.random` and the top level
Installed = tuple[bytes, float | None, np.random.BitGenerator]


def _bytes_of(generator: random.Random) -> "ctypes.Array[ctypes.c_char]":
    """Return a view of its state. `getstate` and `setstate` would take as long as a step of a small game."""
    size = random.Random.__mro__[1].__basicsize__ - object.__basicsize__
    return (ctypes.c_char * size).from_address(id(generator) + object.__basicsize__)


def _numpy_bytes_of(generator: np.random.MT19937) -> "ctypes.Array[ctypes.c_char]":
    return (ctypes.c_char * _MT19937_BYTES).from_address(generator.ctypes.state_address)


_RANDOM: Any = random.random.__self__  # type: ignore[attr-defined]
_RANDOM_BYTES = _bytes_of(_RANDOM)
_get_bit_generator, _set_bit_generator = np.random.mtrand.get_bit_generator, np.random.mtrand.set_bit_generator


def installed() -> Installed:
    """Return what the global generators hold now, for `install`."""
    return _RANDOM_BYTES.raw, _RANDOM.gauss_next, _get_bit_generator()


def install(state: bytes, gauss: float | None, bit_generator: np.random.BitGenerator) -> None:
    _RANDOM_BYTES.raw, _RANDOM.gauss_next = state, gauss
    _set_bit_generator(bit_generator)


class OwnRandom:
    """Has a state of its own for the global generators, which they hold between `enter` and `leave`."""

    _random: bytes
    _gauss: float | None

    def __init__(self, top_level: Callable[[], tuple[Generator, ...]] = tuple):
        """`top_level` gives the generators that the user's files keep, which are swapped likewise."""
        self._numpy, self._top_level = np.random.MT19937(0), top_level
        self.leave()

    @property
    def generators(self) -> Generators:
        return self._random, self._gauss, _numpy_bytes_of(self._numpy).raw, self._states

    @generators.setter
    def generators(self, states: Generators) -> None:
        self._random, self._gauss, _numpy_bytes_of(self._numpy).raw, self._states = states

    def enter(self) -> None:
        install(self._random, self._gauss, self._numpy)
        for generator, state in zip(self._top_level(), self._states, strict=True):
            generators.set_state(generator, state)

    def enter_seeded(self, seed: int, stream: int) -> None:
        self.enter()
        seed_global_random(seed, stream)
        for number, generator in enumerate(self._top_level()):
            generators.seed(generator, [seed % 2**32, stream, number])

    def leave(self) -> None:
        self._random, self._gauss = _RANDOM_BYTES.raw, _RANDOM.gauss_next
        self._states = list(map(generators.state_of, self._top_level()))


class Tripwire:
    """Generators that nothing should draw from. Setting them is cheaper than entering each of many matches."""

    def __init__(self, top_level: tuple[Generator, ...]):
        self._top_level, self._before = top_level, b""
        self._numpy, unused = np.random.MT19937(0), random.Random(0)
        self._random = _bytes_of(unused).raw
        self._numpy_bytes = _numpy_bytes_of(self._numpy)
        self._untouched = self._numpy_bytes.raw

    def set(self) -> None:
        install(self._random, None, self._numpy)
        self._before = self._top_level_states()

    @property
    def tripped(self) -> bool:
        if _RANDOM_BYTES.raw != self._random or self._numpy_bytes.raw != self._untouched:
            return True
        return self._top_level_states() != self._before

    def _top_level_states(self) -> bytes:
        """A state may hold arrays, which `==` does not compare as wholes."""
        return marshal.dumps(list(map(generators.state_of, self._top_level)), 0) if self._top_level else b""
