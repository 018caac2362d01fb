"""What comes back from the arena."""

from typing import NamedTuple

import numpy as np


class Results(NamedTuple):
    """Every array has the shape (players, opponents, pairs, 2), the last axis being the player's seat."""

    scores: np.ndarray  # the player's: 1 for a win, 0.5 for a draw, 0 for a loss
    steps: np.ndarray
    margins: np.ndarray  # the player's lead in points; 0 where the game has none
    rewards: np.ndarray  # what training climbs: the game's reward, or else the score

    @property
    def pair_scores(self) -> np.ndarray:
        """The statistical samples: the mean of each swapped pair. Shape (players, opponents, pairs)."""
        return (self.scores[..., 0].astype(np.float64) + self.scores[..., 1]) / 2

    @property
    def mean_scores(self) -> np.ndarray:
        """Shape (players, opponents)."""
        return np.asarray(self.scores.mean(axis=(2, 3), dtype=np.float64))

    @property
    def total_steps(self) -> int:
        return int(self.steps.sum(dtype=np.float64))
