import math
from array import array
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from sims import Mirror, PlainMatch
from sims.catalog import load_game
from sims.errors import UserError


class Listed(NamedTuple):
    balls: list[float]


class Halved(NamedTuple):
    lives: int = 2.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"step": None}, r"def step\(rules, state, first, second\)"),
        ({"start": lambda seed: None}, r"def start\(rules, seed\)"),
        ({"state": Listed([])}, "must be a class"),
        ({"buttons": Listed}, "Listed.balls must be a bool"),
        ({"buttons": (Listed,) * 3}, "a pair with one for each"),
        ({"rules": Halved(), "ranges": {}}, "rules.lives must be a whole number"),
        ({"ranges": {"kik": (0, 1)}}, "Did you mean 'kick'"),
        ({"scale": {"X": 1}}, "Did you mean 'x'"),
        ({"scale": {"x": math.nan}}, "finite"),
        ({"steps_per_second": 0}, "above 0"),
        ({"keys": ("left", "right", "up", "down")}, "for each person"),
        ({"mirror": Mirror("x", ("x",), (("left", "rihgt"),))}, "Did you mean 'right'"),
        ({"bots": [abs]}, "dict of functions"),
        ({"training_defaults": ["network.hold=4"]}, "must be a dict"),
        ({"name": None}, "some text"),
    ],
)
def test_a_wrong_definition_is_refused_with_its_fix(change, message):
    with pytest.raises(UserError, match=message):
        replace(load_game("pushoff"), **change)


@pytest.mark.parametrize("pressed", [deque([0, 1, 0, 1]), array("b", [0, 1, 0, 1]), np.array([0, 1, 0, 1], bool)])
def test_controls_may_come_in_any_sequence(pressed):
    assert load_game("pushoff").controls[0].numbers(pressed) == (0, 1, 0, 1)


def test_a_mirror_with_a_comma_missing():
    with pytest.raises(UserError, match="commas"):
        Mirror("x", ("x",), ("left", "right"))


def test_a_state_may_hold_a_list_and_then_runs_as_it_is_written():
    game = replace(
        load_game("pushoff"), state=Listed, practice=None, margin=None, start=lambda rules, seed: Listed([0.1]),
        step=lambda rules, state, first, second: Listed([*state.balls, 0.1 + first.left]),
        observe=lambda rules, state, seat: (sum(state.balls),) * 13, outcome=lambda rules, state: 0, float32=False,
    )  # fmt: skip
    match = PlainMatch(game, 0)
    match.step([1, 0, 0, 0], [0, 0, 0, 0])
    assert match.state.balls == [0.1, 1.1]
    match.state = Listed([5.0])
    assert match.observe(0)[0] == 5


def test_seeds_at_the_boundary():
    game = load_game("pushoff")
    assert PlainMatch(game, np.int32(2**31 - 1)).state == PlainMatch(game, 2**31 - 1).state
    for seed in (-1, 2**31, 3_000_000_000, 1.5, None):
        with pytest.raises(UserError, match="from 0 to 2,147,483,647"):
            PlainMatch(game, seed)


def test_buttons_may_be_annotated_as_ints():
    pad = NamedTuple("Pad", [(name, int) for name in ("left", "right", "boost", "dive")])
    assert replace(load_game("pushoff"), buttons=pad).controls[0].build([1, 0, 0.7, 0.2]) == (True, False, True, False)
