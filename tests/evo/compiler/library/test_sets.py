import random

import pytest

from evo.compiler.library.sets import FrozenSet, Set, model_of

KEYS = {
    "ints": lambda d: d.randint(-40, 90),
    "wide ints": lambda d: d.randint(-30, 30) << d.choice([3, 20, 57]),
    "floats": lambda d: d.randint(-30, 30) * d.choice([1, 0.5, 0.1, 1e300, 1e-310]),
    "cells": lambda d: (d.randint(-2, 9), d.randint(-2, 9)),
    "nested": lambda d: ((d.randint(0, 5), d.random() < 0.5), d.randint(0, 9) / 4),
}
STATEMENTS = """
a.add(k); a.add(k); a.discard(k); a.update(ks); a.update(b); a.update(dict.fromkeys(ks)); a = S(ks); a = S(b)
a = b.copy(); r = a and a.pop() or 0; a.clear(); a |= b; a &= b; a -= b; a ^= b; a = a | b; a = a & b; a = a - b
a = a ^ b; a = a.union(ks, b); a = a.intersection(ks); a = a.difference(ks); a.difference_update(ks); a -= a; a = a | a
a = a.symmetric_difference(ks); a.symmetric_difference_update(ks); a, b = b, a; a, b = b, a; a = a & a
r = k in a, len(a), a == b, a != b, a <= b, a < b, a >= b, a > b, a.isdisjoint(ks), a.issubset(ks)
r = [a.remove(key) for key in list(a)[::2]]; r = [a.add(key) for key in ks]; a = S(F(a) | b)
r = hash(F(a)), list(F(F(ks))), list(F(ks).copy()), list(F(ks) - a), F(a) == a
"""


@pytest.mark.parametrize("kind", KEYS)
def test_a_set_keeps_the_order_of_cpython(kind, rounds=600):
    draws, statements = random.Random(0), STATEMENTS.strip().replace("\n", "; ").split("; ")
    model, real = ({"S": S, "F": F, "a": S(), "b": S(), "r": None} for S, F in ((Set, FrozenSet), (set, frozenset)))
    for turn in range(rounds):
        statement, key = draws.choice(statements), KEYS[kind](draws)
        keys = [KEYS[kind](draws) for _ in range(draws.choice([1, 3, 8, 40]))]
        for names in (model, real):
            names.update(k=key, ks=keys)
            exec(statement, names)
        assert repr((list(model["a"]), model["r"])) == repr((list(real["a"]), real["r"])), statement
        if turn % 50 == 49:
            model["a"] = model_of(real["a"])


def test_a_constant_of_strings_is_searched_without_its_hashes():
    tiles = model_of({"wall", "water"})
    assert ("wall" in tiles, "sand" in tiles, sorted(tiles | Set(["sand"]))) == (True, False, ["sand", "wall", "water"])


def test_a_set_that_grows_in_a_loop_over_it_raises():
    cells = Set([1, 2])
    with pytest.raises(RuntimeError):
        for cell in cells:
            cells.add(cell + 2)
