import random

import pytest

from evo.compiler.library.randoms import Random

CALLS = [
    lambda r, n: r.random(),
    lambda r, n: r.getrandbits(n % 64),
    lambda r, n: r.uniform(-n, 2.5),
    lambda r, n: r.randint(-3, n),
    lambda r, n: r.randrange(n << 50),
    lambda r, n: (r.randrange(-4, n, 3), r.randrange(n, -4, -7), r.randrange(0, n)),
    lambda r, n: r.choice("abcdefgh"[:n]),
    lambda r, n: r.choices(range(n), k=3),
    lambda r, n: r.choices("abcd", [1, 0.1, 0, n], k=4),
    lambda r, n: r.choices("abc", cum_weights=(1, 4, 4 + n)),
    lambda r, n: (r.shuffle(cards := list(range(n))), cards),
    lambda r, n: [r.sample(range(n), min(n, k)) for k in (0, 5, 6, 21, 22)],
    lambda r, n: r.gauss(n, 1.5),
    lambda r, n: (r.normalvariate(n, 2), r.lognormvariate(0, 1), r.expovariate(n)),
    lambda r, n: (r.triangular(), r.triangular(-1, n, 0.25)),
]


def compare(model, real, script, count=300):
    for _ in range(count):
        call, n = script.choice(CALLS), script.randint(1, script.choice([30, 100, 300]))
        assert repr(call(model, n)) == repr(call(real, n))


@pytest.mark.parametrize("seed", [0, 1, -7, 2**32 - 1, 2**32, 2**63 - 1, 123456789012345])
def test_it_draws_what_random_draws(seed):
    model, real, script = Random(seed), random.Random(seed), random.Random(seed // 2)
    compare(model, real, script)
    model.seed(seed // 3)
    real.seed(seed // 3)
    compare(model, real, script, 30)


@pytest.mark.parametrize("drawn", [0, 1, 310, 1000])
def test_it_goes_on_from_a_real_state(drawn):
    model, real = Random(0), random.Random(5)
    for _ in range(drawn):
        real.gauss()
    model.setstate(real.getstate())
    compare(model, real, random.Random(drawn), 100)


@pytest.mark.parametrize(
    "code", ["r.choice([])", "r.randint(3, 2)", "r.randrange(0, 5, -1)", "r.sample([1], 2)", "r.choices([])"]
)
def test_an_error_has_the_class_that_random_gives_it(code):
    with pytest.raises((IndexError, ValueError)) as real:
        eval(code, {"r": random.Random(0)})
    with pytest.raises(real.type):
        eval(code, {"r": Random(0)})


@pytest.mark.parametrize("code", ["r.randint(0, 2.0)", "r.choices([1, 2], [0, 0])", "r.getrandbits(64)", "r.seed('a')"])
def test_a_rare_case_is_left_to_cpython(code):
    with pytest.raises(NotImplementedError):
        eval(code, {"r": Random(0)})
