import math
import operator
import random
import statistics

import pytest

from evo.compiler.library import numbers


def number(draws):
    return draws.choice(
        [
            draws.uniform(-9, 9),
            draws.randint(-2000, 2000) / draws.choice([1, 8, 10, 1000]),
            draws.uniform(-1, 1) * 10.0 ** draws.randint(-20, 20),
            draws.choice([0.0, -0.0, 1.0, -1.0, 2.0**53, 2.0**-53, 1 - 2.0**-53, 2.0**-106]),
        ]
    )


def mixed(draws, least=0):
    return [
        draws.choice([number(draws), number(draws), draws.randint(-99, 99)]) for _ in range(draws.randint(least, 6))
    ]


CASES = {
    "hypot": (numbers.hypot, math.hypot, mixed),
    "hypot of two": (numbers.hypot, math.hypot, lambda d: (d.uniform(-9, 9), d.uniform(-9, 9))),
    "dist": (numbers.dist, math.dist, lambda d: (p := mixed(d), [number(d) for _ in p])),
    "sum": (numbers.total, sum, lambda d: (mixed(d),)),
    "sum from a start": (numbers.total, sum, lambda d: (mixed(d), number(d))),
    "fsum": (numbers.fsum, math.fsum, lambda d: (mixed(d),)),
    "fmean": (numbers.fmean, statistics.fmean, lambda d: (mixed(d, 1),)),
    "prod": (numbers.prod, math.prod, lambda d: (mixed(d),)),
    "round": (numbers.round_to, round, lambda d: (math.fmod(number(d), 1e6), d.randint(-3, 8))),
    "round an int": (numbers.round_to, round, lambda d: (d.randint(-999, 999) * 5, d.randint(-3, 1))),
    "mod": (numbers.float_mod, operator.mod, lambda d: (number(d), number(d) or 0.1)),
    "floordiv": (numbers.float_floordiv, operator.floordiv, lambda d: (number(d), number(d) or 0.1)),
    "isclose": (numbers.isclose, math.isclose, lambda d: (x := number(d), x * (1 + d.uniform(-2e-9, 2e-9)))),
    "gcd": (numbers.gcd, math.gcd, lambda d: [d.randint(-60, 60) for _ in range(d.randint(0, 3))]),
    "degrees": (numbers.degrees, math.degrees, lambda d: (number(d),)),
    "radians": (numbers.radians, math.radians, lambda d: (number(d),)),
}


@pytest.mark.parametrize("name", CASES)
def test_it_has_the_bits_of_cpython(name, rounds=1000):
    (model, real, arguments), draws = CASES[name], random.Random(0)
    for _ in range(rounds):
        given = arguments(draws)
        assert repr(model(*given)) == repr(real(*given)), given


@pytest.mark.parametrize("side", [math.inf, math.nan, 1e308, 5e-324])
def test_an_extreme_hypot_is_left_to_cpython(side):
    with pytest.raises(NotImplementedError):
        numbers.hypot(side, 0.0)
