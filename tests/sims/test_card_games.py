"""A small card game, with the slips that its author might make."""

import enum
import random
from dataclasses import replace
from typing import Literal, NamedTuple

import pytest

from sims import FIRST_WINS, PLAYING, BoardGame, BoardMatch, zoo
from sims.errors import UserError
from sims.python_match import PythonMatch
from sims.user_code import guard

Move = enum.IntEnum("Move", "TOP BOTTOM")  # Its values begin at 1.


class Seen(NamedTuple):
    top: int
    suit: Literal["hearts", "clubs"] = "hearts"


PILE = BoardGame(
    name="pile", state=list, moves=Move, observation=Seen,
    start=lambda rules: random.sample(range(1, 10), 3),
    legal=lambda rules, pile, move: True,
    play=lambda rules, pile, move: pile[1:] if move is Move.TOP else pile[:-1],
    outcome=lambda rules, pile: PLAYING if pile else FIRST_WINS,
    observe=lambda rules, pile, seat: Seen(pile[0]),
)  # fmt: skip


def test_a_member_is_not_taken_for_its_value():
    match = BoardMatch(PILE, 1)
    match.play(enum.IntEnum("Move", "TOP BOTTOM").TOP)  # as a second import of the game's file has it
    assert match.state == match.states[0][1:]
    env = zoo.gym_env(PILE, lambda match: Move.TOP, seat=1)
    assert env.reset(seed=1)[0]["observation"][0] == match.state[0]


def test_observe_need_not_take_a_finished_game():
    match = BoardMatch.after(PILE, [0, 0, 0], seed=1)
    _, second, third = match.states[0]
    assert (match.view(0), match.view(1)) == ((third, 0), (second, 0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"outcome": lambda rules, pile: FIRST_WINS if len(pile) in (0, 3) else PLAYING}, "`start` .* not yet over"),
        ({"observe": lambda rules, pile, seat: Seen(1, "spades")}, "'suit' is 'spades'. .* allows hearts, clubs"),
    ],
)
def test_a_slip_is_named_with_its_line_and_seed(change, message):
    with pytest.raises(UserError, match=rf"test_card_games.py, line \d+: .*{message}.* seed is 4"), guard():
        PythonMatch(replace(PILE, **change)).begin(4)
