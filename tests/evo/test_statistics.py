import numpy as np
import pytest
from crosstables import pair_scores

from evo.statistics import score_interval


def coverage(samples, truth):
    return np.mean([low <= truth <= high for low, high in map(score_interval, samples)])


@pytest.mark.parametrize("luck", ["own", "winner", "seat"])
@pytest.mark.parametrize("truth", [0.1, 0.3, 0.62, 0.9])
def test_intervals_cover_95_percent_however_a_pair_hangs_together(truth, luck):
    samples = pair_scores(np.full(2000, truth), 500, np.random.default_rng(1), luck)
    assert 0.935 <= coverage(samples, truth) <= 0.97


def test_intervals_cover_95_percent_with_draws():
    matches = np.random.default_rng(2).choice([0, 0.5, 1], (2000, 500, 2), p=[0.1, 0.6, 0.3])
    assert 0.935 <= coverage(matches.mean(axis=2), 0.6) <= 0.97


@pytest.mark.parametrize("pairs", [1, 5, 25, 100])
@pytest.mark.parametrize("truth", [0.5, 0.8, 0.98, 0.999])
def test_small_and_lopsided_samples_keep_their_coverage(truth, pairs):
    samples = pair_scores(np.full(1000, truth), pairs, np.random.default_rng(3), "winner")
    assert coverage(samples, truth) >= (0.92 if pairs >= 25 else 0.89)  # so few outcomes leave no step near 0.95


@pytest.mark.parametrize("score", [0, 0.25, 0.5, 1])
@pytest.mark.parametrize("pairs", [1, 10, 1000])
def test_an_interval_holds_its_score_and_has_a_width(score, pairs):
    low, high = score_interval(np.full(pairs, float(score)))
    assert 0 <= low <= score <= high <= 1
    assert high > low
