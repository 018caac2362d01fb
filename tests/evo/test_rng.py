import numpy as np
import pytest

from evo.rng import Rng


def test_normal_has_the_first_moments_of_a_normal():
    sample = Rng(1).normal(200_000).astype(float)
    assert sample.mean() == pytest.approx(0, abs=0.01)
    assert sample.std() == pytest.approx(1, abs=0.01)
    assert np.mean(abs(sample) < 1) == pytest.approx(0.683, abs=0.02)


def test_draws_follow_their_weights():
    rng = Rng(2)
    drawn = np.concatenate([rng.draw(np.array([1.0, 0.0, 3.0]), 3) for _ in range(2000)])
    assert np.bincount(drawn) / len(drawn) == pytest.approx([0.25, 0, 0.75], abs=0.02)


def test_keys_give_separate_streams_and_more_seeds_extend_fewer():
    assert list(Rng(3, "a").seeds(4)) == list(Rng(3, "a").seeds(9)[:4])
    assert not set(Rng(3, "a", 1).seeds(50)) & set(Rng(3, "a", 2).seeds(50))
