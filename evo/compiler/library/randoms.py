"""`random.Random`: the Mersenne Twister (Matsumoto and Nishimura, 1998), and the distributions that games use."""

import math
import random
from collections import deque
from collections.abc import MutableSequence, Sequence
from typing import TypeVar

import numpy as np

from evo.compiler.library.primitives import Items, new_words, set_word, word_at

T = TypeVar("T")

WORDS, SHIFT, MASK = 624, 397, 0xFFFFFFFF
RATIO_OF_UNIFORMS = 4 * math.exp(-0.5) / math.sqrt(2.0)


def _words_before_seeding() -> list[int]:
    words = [19650218]
    for i in range(1, WORDS):
        words.append((1812433253 * (words[-1] ^ (words[-1] >> 30)) + i) & MASK)
    return words


UNSEEDED = _words_before_seeding()


class Random:
    """The real one twists all its words at once. This twists each as it is drawn, since most matches draw few."""

    def __init__(self, x: int | None = None) -> None:
        self._words = new_words(WORDS)
        self._index = WORDS
        self._twisted = False  # whether the words from `_index` on are ready, as those of a loaded state are
        self._has_gauss = False
        self._next_gauss = 0.0
        self.seed(x)

    def seed(self, a: int | None = None) -> None:
        if a is None:  # as `sims.generators` has it within a match
            a = random.getrandbits(62)
        if not isinstance(a, int):
            raise NotImplementedError("a seed that is no int")
        low, high = abs(a) & MASK, abs(a) >> 32
        even, odd = low, high + 1 if high else low  # each word of the seed, plus its position
        words, last = self._words, UNSEEDED[0]
        for i in range(1, WORDS):
            last = ((UNSEEDED[i] ^ ((last ^ (last >> 30)) * 1664525)) + (even if i & 1 else odd)) & MASK
            set_word(words, i, last)
        last = ((word_at(words, 1) ^ ((last ^ (last >> 30)) * 1664525)) + odd) & MASK
        set_word(words, 1, last)
        for i in range(2, WORDS):
            last = ((word_at(words, i) ^ ((last ^ (last >> 30)) * 1566083941)) - i) & MASK
            set_word(words, i, last)
        set_word(words, 1, ((word_at(words, 1) ^ ((last ^ (last >> 30)) * 1566083941)) - 1) & MASK)
        set_word(words, 0, 0x80000000)
        self._index, self._has_gauss = WORDS, False

    def setstate(self, state: tuple[int, Sequence[int], float | None]) -> None:
        _, words, gauss = state
        for i in range(WORDS):
            set_word(self._words, i, words[i])
        self._index, self._twisted, self._has_gauss = words[WORDS], True, gauss is not None
        if gauss is not None:
            self._next_gauss = gauss

    def _word(self) -> int:
        words, i = self._words, self._index
        if i >= WORDS:
            i, self._twisted = 0, False
        y = word_at(words, i)
        if not self._twisted:
            y = (y & 0x80000000) | (word_at(words, i + 1 if i + 1 < WORDS else 0) & 0x7FFFFFFF)
            y = (
                word_at(words, i + SHIFT if i + SHIFT < WORDS else i + SHIFT - WORDS)
                ^ (y >> 1)
                ^ ((y & 1) * 0x9908B0DF)
            )
            set_word(words, i, y)
        self._index = i + 1
        y ^= y >> 11
        y ^= (y << 7) & 0x9D2C5680
        y ^= (y << 15) & 0xEFC60000
        return y ^ (y >> 18)

    def random(self) -> float:
        high = self._word() >> 5
        return (high * 67108864 + (self._word() >> 6)) * (1.0 / 9007199254740992.0)

    def getrandbits(self, k: int) -> int:
        if not 0 <= k < 64:
            raise NotImplementedError("more than 63 random bits")
        if k == 0:
            return 0
        if k <= 32:
            return self._word() >> (32 - k)
        low = self._word()
        return low | ((self._word() >> (64 - k)) << 32)

    def _below(self, n: int) -> int:
        if n <= 0:
            raise ValueError
        bits = 1
        while n >> bits:
            bits += 1
        drawn = self.getrandbits(bits)
        while drawn >= n:
            drawn = self.getrandbits(bits)
        return drawn

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if not isinstance(start, int) or not isinstance(step, int) or step == 0:
            raise NotImplementedError("an unusual random range")
        if stop is None:
            if step != 1:
                raise TypeError
            return self._below(start)
        if not isinstance(stop, int):
            raise NotImplementedError("an unusual random range")
        return start + step * self._below(-((start - stop) // step))

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Sequence[T]) -> T:
        if len(seq) == 0:
            raise IndexError
        return seq[self._below(len(seq))]

    def shuffle(self, x: MutableSequence[T]) -> None:
        for i in range(len(x) - 1, 0, -1):
            j = self._below(i + 1)
            x[i], x[j] = x[j], x[i]

    def sample(self, population: Sequence[T], k: int) -> list[T]:
        if not isinstance(population, (list, tuple, range, str, deque)):
            raise NotImplementedError("a sample of an unusual sequence")
        n = len(population)
        if not 0 <= k <= n:
            raise ValueError
        table = 0  # CPython chooses between two ways by the memory that a set of k picks would take
        if k > 5:
            table = 64
            while table < 3 * k:
                table *= 4
        picks: list[int] = []
        if n <= 21 + table:
            left = list(range(n))
            for i in range(k):
                j = self._below(n - i)
                picks.append(left[j])
                left[j] = left[n - i - 1]
        else:
            while len(picks) < k:
                j = self._below(n)
                if j not in picks:
                    picks.append(j)
        return [population[j] for j in picks]

    def choices(
        self,
        population: Sequence[T],
        weights: Sequence[float] | None = None,
        *,
        cum_weights: Sequence[float] | None = None,
        k: int = 1,
    ) -> list[T]:
        n = len(population)
        totals: list[float] = []
        if weights is not None:
            if cum_weights is not None:
                raise TypeError
            total = 0.0
            for weight in weights:
                total += weight
                totals.append(total)
        elif cum_weights is not None:
            for weight in cum_weights:
                totals.append(float(weight))
        else:
            return [population[int(self.random() * n)] for _ in range(k)]
        if len(totals) != n or not 0.0 < totals[n - 1] < 9e15:  # above that, a float cannot hold every sum of ints
            raise NotImplementedError("unusual weights")
        return [population[self._weighted(totals)] for _ in range(k)]

    def _weighted(self, totals: list[float]) -> int:
        low, high = 0, len(totals) - 1
        drawn = self.random() * totals[high]
        while low < high:
            middle = (low + high) >> 1
            if drawn < totals[middle]:
                high = middle
            else:
                low = middle + 1
        return low

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.random()

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
        u = self.random()
        if mode is not None and high == low:
            raise NotImplementedError("a triangle of no width")
        peak = 0.5 if mode is None else (mode - low) / (high - low)
        if u > peak:
            return high + (low - high) * math.sqrt((1.0 - u) * (1.0 - peak))
        return low + (high - low) * math.sqrt(u * peak)

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """Box and Muller's method, which gives two at a time."""
        if self._has_gauss:
            self._has_gauss = False
            return mu + self._next_gauss * sigma
        angle = self.random() * math.tau
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        self._has_gauss, self._next_gauss = True, math.sin(angle) * radius
        return mu + math.cos(angle) * radius * sigma

    def normalvariate(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """Kinderman and Monahan's ratio of uniforms."""
        while True:
            across = RATIO_OF_UNIFORMS * (self.random() - 0.5)
            up = 1.0 - self.random()
            z = across / up
            if z * z / 4.0 <= -math.log(up):
                return mu + z * sigma

    def lognormvariate(self, mu: float, sigma: float) -> float:
        return math.exp(self.normalvariate(mu, sigma))

    def expovariate(self, lambd: float) -> float:
        return -math.log(1.0 - self.random()) / lambd


def _fields_of(real: random.Random) -> dict[str, object]:
    model = Random(0)
    model.setstate(real.getstate())
    return vars(model) | {"_words": Items(np.array(model._words, np.uint32).view(np.int64).tolist())}


MODELS = {"random.Random": Random}
CONVERTERS = {"random.Random": _fields_of}
