"""Bradley-Terry ratings on the Elo scale, with intervals that do not assume the model to be true."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from evo.evaluation.crosstable import CrossTable
from evo.statistics import Z_95

ELO_PER_LOGIT = 400 / math.log(10)
_MAX_ROUNDS = 200
_CLOSE_ENOUGH = 1e-6  # logits


class Ratings(NamedTuple):
    elo: np.ndarray  # (players,), with a mean of 0
    intervals: np.ndarray  # (players, 2), at 95 %


def rate(table: CrossTable) -> Ratings:
    """The ratings at which each player's expected total is the total that it scored.

    Real tables are not transitive, draws are common, and the two matches of a pair share a start. So the errors
    come from the spread of the pair scores that were seen (the sandwich estimator), and not from the model.
    """
    matches = 2 * table.pairs
    strengths = _fit(table.scores, matches)
    chances = _chances(strengths)
    per_match = chances * chances.T
    imagined = _leverages(matches * per_match)
    # A pairing's own mean costs it a degree of freedom, which the largest variance that a pair can have replaces.
    variances = 4 * (table.spread + per_match) + imagined * (0.5 - per_match)
    response = _inverse_laplacian((matches + imagined) * per_match)
    errors = np.sqrt(((response @ _laplacian(variances)) * response).sum(axis=1))
    return Ratings(ELO_PER_LOGIT * strengths, ELO_PER_LOGIT * (strengths[:, None] + np.outer(errors, [-Z_95, Z_95])))


def _fit(scores: np.ndarray, matches: int) -> np.ndarray:
    """Firth's fit: each pairing gets an imagined draw, weighted by its leverage.

    That keeps a player that wins everything finite. The same number of draws for every pairing would do so too,
    but would pull the ends of a wide field together by more than their intervals.
    """
    strengths = np.zeros(len(scores))
    for _ in range(_MAX_ROUNDS):
        chances = _chances(strengths)
        per_match = chances * chances.T
        imagined = _leverages(matches * per_match)
        won, played = matches * scores + imagined / 2, matches + imagined
        step = _inverse_laplacian(played * per_match) @ (won - played * chances).sum(axis=1)
        before = _likelihood(strengths, won)
        while np.abs(step).max() > _CLOSE_ENOUGH and _likelihood(strengths + step, won) < before:
            step /= 2
        strengths += step
        if np.abs(step).max() <= _CLOSE_ENOUGH:
            break
    return strengths - strengths.mean()


def _chances(strengths: np.ndarray) -> np.ndarray:
    return np.asarray(expit(strengths[:, None] - strengths))


def _likelihood(strengths: np.ndarray, won: np.ndarray) -> float:
    return float((won * log_expit(strengths[:, None] - strengths)).sum())


def _leverages(information: np.ndarray) -> np.ndarray:
    """How far each pairing alone decides the gap between its players, from 0 to 1."""
    covariance = _inverse_laplacian(information)
    own = np.diag(covariance)
    return np.asarray(information * (own[:, None] + own - 2 * covariance))


def _laplacian(weights: np.ndarray) -> np.ndarray:
    return np.diag(weights.sum(axis=1)) - weights


def _inverse_laplacian(weights: np.ndarray) -> np.ndarray:
    """The pseudo-inverse. Only differences of ratings are known, and this picks the ratings with a mean of 0."""
    return np.linalg.inv(_laplacian(weights) + 1 / len(weights)) - 1 / len(weights)
