"""OpenAI-ES (Salimans et al., 2017): mirrored samples, centred ranks and Adam.

It uses only + - * / and sqrt, element by element, so its bits do not depend on the CPU or on a BLAS.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from evo.rng import Rng

_BETA1, _BETA2 = np.float32(0.9), np.float32(0.99)

LinearMap = Callable[[np.ndarray], np.ndarray]  # from the space that is searched to that of the parameters


def centred_ranks(fitness: np.ndarray) -> np.ndarray:
    """From -0.5 for the worst to 0.5 for the best. Equals share a rank."""
    ordered = np.sort(fitness)
    ranks = np.searchsorted(ordered, fitness, "left") + np.searchsorted(ordered, fitness, "right") - 1
    return (ranks / (2 * (len(fitness) - 1)) - 0.5).astype(np.float32)


@dataclass
class OpenAIES:
    mean: np.ndarray
    first_moment: np.ndarray
    second_moment: np.ndarray
    age: int = 0
    bias_correction: float = 0.0  # 1 - _BETA2 ** age, kept by multiplying as `pow` is not portable

    @classmethod
    def at(cls, parameters: np.ndarray) -> Self:
        return cls(parameters.copy(), np.zeros_like(parameters), np.zeros_like(parameters))

    def ask(
        self, population: int, sigma: float, rng: Rng, mapped: LinearMap = np.asarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the directions, (population / 2, size), and the samples: first along them, then against them."""
        directions = rng.normal(population // 2, len(self.mean))
        steps = mapped(np.float32(sigma) * directions)
        return directions, np.concatenate([self.mean + steps, self.mean - steps])

    def tell(
        self,
        directions: np.ndarray,
        fitness: np.ndarray,
        rate: float,
        decay: float | np.ndarray = 0.0,
        mapped: LinearMap = np.asarray,
    ) -> None:
        along, against = np.split(centred_ranks(fitness), 2)
        gradient = np.add.reduce(directions * (along - against)[:, None], axis=0)
        self.age += 1
        self.bias_correction = float(_BETA2 * np.float32(self.bias_correction) + (1 - _BETA2))
        self.first_moment = _BETA1 * self.first_moment + (1 - _BETA1) * gradient
        self.second_moment = _BETA2 * self.second_moment + (1 - _BETA2) * gradient * gradient
        step = self.first_moment / (np.sqrt(self.second_moment / np.float32(self.bias_correction)) + np.float32(1e-8))
        self.mean = self.mean + np.float32(rate) * (mapped(step) - np.asarray(decay, np.float32) * self.mean)
