import bisect
import functools
import heapq
import itertools
import pkgutil
import random
from types import SimpleNamespace

import pytest

from evo.compiler.library import algorithms, numbers, randoms, rects, sets, sprites, surfaces, vectors

REAL = SimpleNamespace(**vars(heapq) | vars(bisect) | vars(itertools), reduce=functools.reduce)
CODE = """
m.heapify(xs), m.heappush(xs, x), m.heappop(xs), m.heappushpop(xs, x), m.heapreplace(xs, x), m.heappop(xs)
m.nsmallest(3, xs), m.nlargest(n, xs, key=abs)
xs.sort(), m.bisect_left(xs, x), m.bisect_right(xs, x, 1), m.insort_right(xs, x), m.bisect_left(xs, x, key=float)
[*m.chain(xs, (x, n))], [*m.accumulate(xs)], [*m.pairwise(xs)]
[*m.islice(m.count(x, 0.1), n)], [*m.islice(xs, 1, n + 1)], [*m.islice(xs, n, None)]
[*m.product(xs, "ab")], [*m.product(xs, repeat=2)], [*m.combinations(xs, 2)], [*m.permutations(xs, 2)]
[*m.product(xs, "ab", (x, n))], [*m.islice(m.cycle(xs), 20)], [*m.repeat(x, n)], [*m.zip_longest(xs, range(n))]
[(k, [*g]) for k, g in m.groupby(xs, abs)], [[*g] for _, g in [*m.groupby(xs)]], m.reduce(max, xs), m.reduce(min, xs, x)
"""


@pytest.mark.parametrize("line", CODE.strip().splitlines())
def test_it_gives_what_cpython_gives(line):
    draws = random.Random(0)
    for _ in range(60):
        # 1 and 1.0 tie, so the order of equal items shows.
        x, *xs = (draws.choice([int, float])(draws.randint(-3, 3)) for _ in range(draws.randint(2, 14)))
        names = {"x": x, "n": draws.randint(0, 5)}
        model, real = (repr(eval(f"{line}, xs", names | {"m": m, "xs": list(xs)})) for m in (algorithms, REAL))
        assert model == real


@pytest.mark.parametrize("module", [algorithms, numbers, randoms, rects, sets, sprites, surfaces, vectors])
def test_each_model_stands_for_something_real(module):
    pytest.importorskip("pygame")
    assert all(callable(pkgutil.resolve_name(name)) for name in module.MODELS)
