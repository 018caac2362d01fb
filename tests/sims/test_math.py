import math

import numpy as np
import pytest

import sims.math
from sims import chance, uniform
from sims.draws import noise


@pytest.mark.parametrize(
    ("name", "low", "high", "absolute", "relative"),
    [
        ("sin", -100, 100, 3e-7, 0),
        ("cos", -100, 100, 3e-7, 0),
        ("sin", -10_000, 10_000, 1e-6, 0),
        ("tan", -1.5, 1.5, 0, 1e-6),
        ("asin", -1, 1, 4e-7, 0),
        ("acos", -1, 1, 5e-7, 0),
        ("atan", -50, 50, 3e-7, 0),
        ("exp", -87, 88, 0, 3e-7),
        ("log", 1e-3, 1e3, 1e-7, 3e-7),
        ("log2", 1e-3, 1e3, 1e-7, 3e-7),
        ("log10", 1e-3, 1e3, 1e-7, 3e-7),
        ("tanh", -5, 5, 0, 1e-6),
        ("sqrt", 0, 1e6, 0, 1e-7),
        ("radians", -360, 360, 0, 2e-7),
        ("degrees", -7, 7, 0, 2e-7),
        *((exact, -25, 25, 0, 0) for exact in ("floor", "ceil", "trunc", "fabs")),
    ],
)
def test_against_the_standard_library(name, low, high, absolute, relative):
    for x in np.linspace(low, high, 201, dtype=np.float32).tolist():
        assert float(getattr(sims.math, name)(x)) == pytest.approx(getattr(math, name)(x), abs=absolute, rel=relative)


def test_functions_of_two_numbers():
    values = (-7.5, -2.0, -1.0, -0.25, 0.0, 0.5, 1.0, 3.0)
    for a in values:
        for b in values:
            for name in ("atan2", "hypot", "copysign"):
                assert float(getattr(sims.math, name)(a, b)) == pytest.approx(getattr(math, name)(a, b), abs=1e-6)
            if a > 0 or (b.is_integer() and (a or b >= 0)):
                assert float(sims.math.pow(a, b)) == pytest.approx(math.pow(a, b), rel=2e-6)


def test_outside_its_domain_a_function_gives_nan_or_infinity():
    assert all(map(math.isnan, (sims.math.log(-1.0), sims.math.asin(2.0), sims.math.pow(-2.0, 0.5))))
    assert (sims.math.log(0.0), sims.math.pow(0.0, -1.0)) == (-math.inf, math.inf)


def test_chance_is_uniform_and_unrelated_between_seeds_and_draws():
    draws = np.array([[chance(seed, draw) for draw in range(60)] for seed in range(-30, 30)], float)
    assert draws.min() >= 0 and draws.max() < 1
    expected = draws.size / 20
    assert ((np.histogram(draws, 20, (0, 1))[0] - expected) ** 2 / expected).sum() < 44  # chi-squared, p = 0.001
    for a, b in ((draws[1:], draws[:-1]), (draws[:, 1:], draws[:, :-1]), (draws[1:, :-1], draws[:-1, 1:])):
        assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 0.055


def test_chance_is_murmur_hash_in_unsigned_arithmetic():
    def scramble(bits):
        bits = (bits ^ bits >> 16) * 0x85EBCA6B % 2**32
        bits = (bits ^ bits >> 13) * 0xC2B2AE35 % 2**32
        return bits ^ bits >> 16

    for seed, draw in ((0, 0), (2**31 - 1, 5), (-1, 2**20), (12345, -3)):
        bits = scramble((scramble((seed + 0x3C6EF372) % 2**32) + draw * 0x9E3779B9) % 2**32)
        assert chance(seed, draw) == (bits >> 8) / 2**24
    assert uniform(7, 1, low=2, high=4) == 2 + 2 * chance(7, 1)
    assert len({noise(7, 0, 0), noise(7, 0, 1), noise(7, 1, 0), chance(7, 0), chance(7, 1)}) == 5
