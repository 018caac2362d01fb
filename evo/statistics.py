"""Scores and their intervals. The sample is the swapped pair, as its two matches share a start."""

from typing import NamedTuple

import numpy as np

Z_95 = 1.96


class Estimate(NamedTuple):
    centre: np.ndarray
    error: np.ndarray


def estimate(total: np.ndarray, total_of_squares: np.ndarray, pairs: int, z: float) -> Estimate:
    """A mean and its standard error, from sums of pair scores, for a test or an interval at `z`.

    As in Agresti and Coull's interval, z * z imagined pairs are added, half won and half lost. The error is then
    never zero, and small or lopsided samples keep their coverage.
    """
    imagined = z * z
    count = pairs + imagined
    centre = (total + imagined / 2) / count
    variance = (total_of_squares + imagined / 2) / count - centre * centre
    return Estimate(centre, np.sqrt(variance / count))


def score_interval(pair_scores: np.ndarray) -> tuple[float, float]:
    """The 95 % interval of the mean score. Shape (pairs,)."""
    centre, error = estimate(pair_scores.sum(), (pair_scores * pair_scores).sum(), len(pair_scores), Z_95)
    return max(0.0, float(centre - Z_95 * error)), min(1.0, float(centre + Z_95 * error))
