import math
from dataclasses import replace
from typing import NamedTuple

import pytest

from sims import Mirror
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
        ({"state": Listed}, r"Listed.balls is annotated as list\[float\]"),
        ({"rules": Halved(), "ranges": {}}, "rules.lives must be a whole number"),
        ({"ranges": {"kik": (0, 1)}}, "Did you mean 'kick'"),
        ({"scale": {"X": 1}}, "Did you mean 'x'"),
        ({"scale": {"x": math.nan}}, "finite"),
        ({"steps_per_second": 0}, "above 0"),
        ({"keys": ("left", "right", "up", "down")}, "for each person"),
        ({"mirror": Mirror("x", ("x",), (("left", "rihgt"),))}, "Did you mean 'right'"),
        ({"name": None}, "some text"),
    ],
)
def test_a_wrong_definition_is_refused_with_its_fix(change, message):
    with pytest.raises(UserError, match=message):
        replace(load_game("pushoff"), **change)


def test_a_mirror_with_a_comma_missing():
    with pytest.raises(UserError, match="commas"):
        Mirror("x", ("x",), ("left", "right"))
