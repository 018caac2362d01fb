"""Random numbers for training and judging, the same on every machine and with every NumPy.

NumPy promises stable output for its bit generators only, so the distributions are made here from raw bits.
"""

import math
import zlib

import numpy as np

from sims.errors import UserError

MAX_SEED = 2**63 - 1
MAX_NUMBERS = 1 << 26  # in one draw, such as a population times its parameters


class Rng:
    """The numbers that belong to a seed and some keys, such as a generation. There is no state to save."""

    def __init__(self, seed: int, *keys: int | str):
        if not 0 <= seed <= MAX_SEED:
            raise UserError(f"A seed must be from 0 to {MAX_SEED}, not {seed}.")
        words = [zlib.crc32(key.encode()) if isinstance(key, str) else key for key in keys]
        self._bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=words))

    def _raw(self, shape: tuple[int, ...]) -> np.ndarray:
        if (count := math.prod(shape)) > MAX_NUMBERS:
            raise UserError(
                f"One generation would need {count:,} random numbers at once, and the limit is {MAX_NUMBERS:,}. "
                "Use a smaller population or network."
            )
        return self._bits.random_raw(shape)

    def seeds(self, *shape: int) -> np.ndarray:
        """Seeds for starts, as non-negative int32."""
        return (self._raw(shape) >> 33).astype(np.int32)

    def uniform(self, *shape: int) -> np.ndarray:
        """In [0, 1)."""
        return (self._raw(shape) >> 11) * 2.0**-53

    def below(self, limit: int, *shape: int) -> np.ndarray:
        return (self.uniform(*shape) * limit).astype(np.intp)

    def normal(self, *shape: int) -> np.ndarray:
        """Nearly normal float32, with mean 0 and variance 1: the sum of four uniforms."""
        bits = self._raw(shape)
        pairs = (bits & 0x0000FFFF0000FFFF) + ((bits >> 16) & 0x0000FFFF0000FFFF)
        total = ((pairs & 0xFFFFFFFF) + (pairs >> 32)).astype(np.float32)
        return (total - np.float32(2 * 65535)) * np.float32(np.sqrt(3.0) / 65536)

    def draw(self, weights: np.ndarray, count: int) -> np.ndarray:
        """`count` indices in proportion to `weights`, spread evenly so that few repeat."""
        edges = np.cumsum(weights, dtype=np.float64)
        marks = (np.arange(count) + self.uniform(1)) / count * edges[-1]
        return np.minimum(np.searchsorted(edges, marks, side="right"), len(edges) - 1)
