"""Liar's dice with two dice each: chance, and a hand that the other cannot see."""

import random
from dataclasses import dataclass, field

from sims import FIRST_WINS, PLAYING, SECOND_WINS, BoardGame

DICE, FACES = 2, 6
BIDS = [(count, face) for count in range(1, 2 * DICE + 1) for face in range(1, FACES + 1)]
LIAR = len(BIDS)
NAMES = [f"{count}x{face}" for count, face in BIDS] + ["liar"]  # 2x5 says that there are at least two fives


def roll():
    return sorted(random.randint(1, FACES) for _ in range(DICE))


@dataclass
class Table:
    hands: list[list[int]]
    bids: list[int] = field(default_factory=list)
    loser: int | None = None


@dataclass
class View:
    mine: list[int]  # how many of each face
    my_bids: list[bool]
    their_bids: list[bool]


def to_move(rules, table):
    return len(table.bids) % 2


def legal(rules, table, move):
    return move > table.bids[-1] if table.bids else move != LIAR


def play(rules, table, move):
    if move == LIAR:
        count, face = BIDS[table.bids[-1]]
        caller = to_move(rules, table)
        table.loser = caller if sum(hand.count(face) for hand in table.hands) >= count else 1 - caller
    else:
        table.bids.append(move)
    return table


def outcome(rules, table):
    return PLAYING if table.loser is None else (SECOND_WINS, FIRST_WINS)[table.loser]


def observe(rules, table, seat):
    mine, theirs = table.bids[seat::2], table.bids[1 - seat :: 2]
    return View(
        [table.hands[seat].count(face + 1) for face in range(FACES)],
        [bid in mine for bid in range(LIAR)],
        [bid in theirs for bid in range(LIAR)],
    )


def redeal(rules, table, seat):
    table.hands[1 - seat] = roll()
    return table


def text(rules, table, seat):
    hands = [f"Your dice: {table.hands[seat]}"]
    if table.loser is not None:
        hands.append(f"Their dice: {table.hands[1 - seat]}")
    return "\n".join([*hands, "Bids: " + (", ".join(NAMES[bid] for bid in table.bids) or "none yet")])


def honest(obs, legal):
    """Bid only what I hold, or one more if I must; call anything that needs two of theirs."""
    last = max((bid for bid in range(LIAR) if obs.their_bids[bid]), default=None)
    if last is not None and BIDS[last][0] - obs.mine[BIDS[last][1] - 1] >= 2:
        return LIAR
    for spare in (0, 1):
        for move in legal:
            if move != LIAR and BIDS[move][0] <= obs.mine[BIDS[move][1] - 1] + spare:
                return move
    return LIAR


GAME = BoardGame(
    name="liars_dice",
    state=Table,
    moves=LIAR + 1,
    observation=View,
    observe=observe,
    redeal=redeal,
    start=lambda rules: Table([roll(), roll()]),
    to_move=to_move,
    legal=legal,
    play=play,
    outcome=outcome,
    notation=NAMES,
    text=text,
    bots={"honest": honest},
)
