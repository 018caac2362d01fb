"""Checked code gives Python's own result or raises, and it raises only where machine code cannot hold that result."""

import dataclasses
import itertools
import math
import random
from typing import NamedTuple

import numba
import numpy as np
import pytest

from evo.engine.batch import Batch
from evo.jit.compiling import rewriter
from sims import PLAYING, PlainMatch, RealTimeGame, chance, contract
from sims.catalog import load_game
from sims.errors import UserError
from sims.float32.refusals import NotCompilable
from sims.float32.rewrite import Rewriter

RAISES = "raises"


def operate(which, a, b):
    if which < 3:
        return a + b if which == 0 else a - b if which == 1 else a * b
    if which < 6:
        return -a if which == 3 else abs(a) if which == 4 else a // b
    if which < 9:
        return a % b if which == 6 else a << b if which == 7 else a >> b
    if which == 9:
        return (a * 1103515245 + 12345 ^ ~(a << 13)) & 0x7FFFFFFF
    return a << 9 & b if which == 10 else ~(a & 1) + sum((a, b, 0))


def power(_, a, b):
    return a**b


def answer(function, *arguments):
    try:
        return function(*arguments)
    except (ArithmeticError, ValueError):
        return RAISES


def machine(function, **options):
    copy = rewriter(checked=True, **options).function(function)
    return numba.njit(lambda which, a, b: copy(which, a, b))


def edges(bits):
    top = 2 ** (bits - 1)
    return 0, 1, -1, 2, -7, bits - 2, bits - 1, bits, 200, 2 ** (bits // 2), top // 2, top - 1, -top


@pytest.mark.parametrize("bits", [32, 64])
def test_an_int_operator_gives_pythons_result_or_raises_when_that_does_not_fit(bits):
    compiled, whole = machine(operate, narrow=bits == 32), np.dtype(f"int{bits}").type
    plain = Rewriter(checked=True).function(operate)

    def fits(value):
        return value != RAISES and -(2 ** (bits - 1)) <= value < 2 ** (bits - 1)

    for which, a, b in itertools.product(range(12), edges(bits), edges(bits)):
        exact = answer(operate, which, a, min(b, 999) if which == 7 else b)
        wanted = exact if fits(exact) and (which != 11 or fits(a + b)) else RAISES
        assert answer(compiled, which, whole(a), whole(b)) == wanted, (which, a, b)
        assert bits == 64 or answer(plain, which, a, b) == wanted, (which, a, b)


def test_a_board_games_power_is_pythons_or_raises():
    compiled = machine(power, narrow=False)
    for a, b in itertools.product((0, 1, -1, 2, -3, 10), (0, 1, 5, 18, 19, 40, 62, 64, 200)):
        assert answer(compiled, 0, a, b) == (a**b if abs(a**b) < 2**63 else RAISES), (a, b)
    assert answer(compiled, 0, 2, -1) == RAISES  # Python's answer is no int.
    assert [answer(compiled, 0, a, b) for a, b in ((1.1, 7), (-8.0, 0.5), (0.0, -1))] == [1.1**7, RAISES, RAISES]


def floats(which, x, y):
    if which == 0:
        return float(math.floor(x) + 3 * math.ceil(x) + 5 * round(x) + 7 * int(x))
    return math.sqrt(x) + math.tanh(y) if which == 1 else x / y + x % y


def test_a_board_games_floats_are_pythons():
    compiled = machine(floats, narrow=False)
    for case in itertools.product(range(3), (-2.5, -0.1, 0.5, 1.5, 16777217.2), (0.0, 0.3)):
        assert answer(compiled, *case) == answer(floats, *case), case
    assert answer(compiled, 0, 1e30, 1.0) == answer(compiled, 0, math.nan, 1.0) == RAISES


class Purse(NamedTuple):
    gold: int
    pair: tuple[int, float] = (0, 0)


def fields(which, x, n):
    if which == 0:
        return Purse(x).gold
    if which == 1:
        return Purse(0)._replace(pair=(x, x)).pair[0]
    if which == 2:
        return math.floor(x) + int(x)
    if which == 3:
        return min(n, 3_000_000_000)
    return int(1000 * chance(n * 7919 + 1, draw=n << 8)) if which == 4 else int(n / x)


@pytest.mark.parametrize("compiled", [True, False])
def test_an_int_field_takes_whole_numbers_only_and_chance_still_wraps(compiled):
    function = machine(fields) if compiled else Rewriter(checked=True).function(fields)
    big = 2**31 - 5
    for which, x, wanted in [
        (0, 3.0, 3), (0, 0.5, RAISES), (0, 3e9, RAISES), (1, -2.0, -2), (1, 2.25, RAISES), (2, -2.5, -5),
        (2, 3e9, RAISES), (3, 0, RAISES), (4, 0, fields(4, 0, big)), (5, 0, RAISES),
    ]:  # fmt: skip
        assert answer(function, which, np.float32(x), np.int32(big) if compiled else big) == wanted, (which, x)


KEYS = (1, 2**63 + 5)


def hashed(which, a, b):
    return KEYS[which] ^ a


def masked(which, a, b):
    return a * b & (1 << 64) - 1


@pytest.mark.parametrize(("function", "narrow"), [(hashed, True), (hashed, False), (masked, False)])
def test_a_constant_that_does_not_fit_is_refused(function, narrow):
    with pytest.raises(NotCompilable, match=r"test_checked.py, line \d+"):
        machine(function, narrow=narrow)


class Rules(NamedTuple):
    fault: int = 0


class State(NamedTuple):
    t: int
    gold: int


class Keys(NamedTuple):
    go: bool


def start(rules, seed):
    return State(0, 1000)


def observe(rules, state, seat):
    return state


def step(rules, state, first, second):
    if rules.fault == 0:
        return State(state.t + 1, state.gold * 2)
    if rules.fault == 1:
        return State(state.t + 1, state.gold + 0.5 * (state.t == 23))
    return State(state.t + 1, 100 // (23 - state.t))


def outcome(rules, state):
    return PLAYING


GAME = RealTimeGame(
    name="gold", rules=Rules(), state=State, observation=State, buttons=Keys, start=start, observe=observe, step=step,
    outcome=outcome, float32=True,
)  # fmt: skip


def play(game):
    batch = Batch(game, 1)
    batch.reset(7)
    for _ in range(24):
        batch.step(np.zeros(1, np.int32))
    return batch.state(0).gold


@pytest.mark.parametrize("engine", [None, "python"])
@pytest.mark.parametrize(
    ("fault", "cause", "wrapped"),
    [
        (0, "4,194,304,000 does not fit in 32 bits", (1000 << 24) - (4 << 32)),
        (1, "State.gold is an int, and is given 1000.5", 1000),
        (2, "division by zero", 0),
    ],
)
def test_a_game_in_lanes_stops_at_the_line_unless_a_stored_run_wraps(fault, cause, wrapped, engine):
    game = dataclasses.replace(GAME.with_rules({"fault": fault}), engine=engine)
    with pytest.raises(UserError, match=rf"seed 7.*test_checked.py, line \d+: .*{cause}"):
        play(game)
    assert play(dataclasses.replace(game, wraps=True)) == wrapped


@pytest.mark.parametrize("name", ["pushoff", "volley"])
def test_the_built_in_games_pass_the_checks_that_they_leave_out(name, monkeypatch):
    monkeypatch.setattr("sims.float32.rewrite._UNCHECKED", ())
    monkeypatch.setattr(contract, "in_float32", contract.in_float32.__wrapped__)
    match, draws = PlainMatch(dataclasses.replace(load_game(name)), 3), random.Random(0)
    while match.outcome == PLAYING:
        match.step(*([draws.random() < 0.4 for _ in own.fields] for own in match.game.controls))
    assert match.steps > 10
