"""Pig: roll a die as often as you dare. Holding banks the turn's total, and a 1 loses it. The first to 100 wins.

Nothing is hidden, and perfect play is known: experiments/pig.py works it out.
"""

import random
from dataclasses import dataclass
from enum import Enum

from sims import FIRST_WINS, PLAYING, SECOND_WINS, BoardGame

GOAL = 100


class Move(Enum):
    ROLL = 0
    HOLD = 1


@dataclass
class Table:
    scores: list[int]
    turn: int = 0
    total: int = 0  # of this turn


@dataclass
class View:
    mine: int
    theirs: int
    total: int


def legal(rules, table, move):
    return move is Move.ROLL or table.total > 0


def play(rules, table, move):
    if move is Move.HOLD:
        table.scores[table.turn] += table.total
    elif (die := random.randint(1, 6)) > 1:
        table.total += die
        return table
    table.turn, table.total = 1 - table.turn, 0
    return table


def outcome(rules, table):
    if table.scores[table.turn] + table.total < GOAL:
        return PLAYING
    return SECOND_WINS if table.turn else FIRST_WINS


def observe(rules, table, seat):
    return View(table.scores[seat], table.scores[1 - seat], table.total)


def text(rules, table, seat):
    return f"You have {table.scores[seat]}, and they have {table.scores[1 - seat]}. This turn: {table.total}"


def hold_at_20(obs):
    return Move.HOLD if obs.total >= 20 else Move.ROLL


GAME = BoardGame(
    name="pig", state=Table, moves=Move, observation=View, observe=observe, hidden=False,
    start=lambda rules: Table([0, 0]), to_move=lambda rules, table: table.turn, legal=legal, play=play, outcome=outcome,
    text=text, bots={"hold_at_20": hold_at_20},
)  # fmt: skip
