"""An evolution strategy: mirrored samples, ranks and Adam.

It uses only + - * / and sqrt, element by element, so its bits do not depend on the CPU or on a BLAS.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evo.rng import Rng

_MOMENTUM, _MEMORY = np.float32(0.9), np.float32(0.99)


def centred_ranks(fitness: np.ndarray) -> np.ndarray:
    """From -0.5 for the worst to 0.5 for the best. Equals share a rank."""
    ordered = np.sort(fitness)
    ranks = np.searchsorted(ordered, fitness, "left") + np.searchsorted(ordered, fitness, "right") - 1
    return (ranks / (2 * (len(fitness) - 1)) - 0.5).astype(np.float32)


@dataclass
class OpenAIES:
    mean: np.ndarray
    velocity: np.ndarray
    power: np.ndarray
    age: int = 0
    warmth: float = 0.0  # 1 - _MEMORY ** age, kept by multiplying as `pow` is not portable

    @classmethod
    def at(cls, parameters: np.ndarray) -> Self:
        return cls(parameters.copy(), np.zeros_like(parameters), np.zeros_like(parameters))

    def sample(self, population: int, sigma: float, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
        """The directions, (population / 2, size), and the samples: first along them, then against them."""
        directions = rng.normal(population // 2, len(self.mean))
        steps = np.float32(sigma) * directions
        return directions, np.concatenate([self.mean + steps, self.mean - steps])

    def learn(self, directions: np.ndarray, fitness: np.ndarray, rate: float, decay: float = 0.0) -> None:
        along, against = np.split(centred_ranks(fitness), 2)
        gradient = np.add.reduce(directions * (along - against)[:, None], axis=0)
        self.age += 1
        self.warmth = float(_MEMORY * np.float32(self.warmth) + (1 - _MEMORY))
        self.velocity = _MOMENTUM * self.velocity + (1 - _MOMENTUM) * gradient
        self.power = _MEMORY * self.power + (1 - _MEMORY) * gradient * gradient
        step = self.velocity / (np.sqrt(self.power / np.float32(self.warmth)) + np.float32(1e-8))
        self.mean = self.mean + np.float32(rate) * (step - np.float32(decay) * self.mean)
