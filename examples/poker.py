"""Leduc poker, and with `--set rules.kuhn=true` Kuhn poker: games of bluffing whose equilibria are known exactly.

The players take turns, so the one who waits may only CALL, which does nothing.
"""

from enum import IntEnum
from typing import NamedTuple

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame, chance


class Rules(NamedTuple):
    kuhn: bool = False  # three cards, one round and one raise; Leduc has two of each card, two rounds and two raises


class Action(IntEnum):
    FOLD = 0
    CALL = 1  # or check
    RAISE = 2


class State(NamedTuple):
    cards: tuple[int, int, int]  # the ranks, from 0 to 2, of each player's card and of the public one
    stakes: tuple[int, int]
    bets: tuple[int, int]  # for each round, the raises so far plus 3 if it began with a check
    round: int
    turn: int  # within the round
    folded: int  # the seat, or -1


class View(NamedTuple):
    seat: int
    card: tuple[bool, bool, bool]
    public: tuple[bool, bool, bool]
    pair: bool
    first_round: tuple[bool, bool, bool]  # it began with a check; one raise; two raises
    second_round: tuple[bool, bool, bool]
    legal: tuple[bool, bool, bool]


def start(rules, seed):
    deck = 3 if rules.kuhn else 6
    first = int(chance(seed, 0) * deck)
    second = (first + 1 + int(chance(seed, 1) * (deck - 1))) % deck
    public = int(chance(seed, 2) * (deck - 2))
    public += public >= min(first, second)
    public += public >= max(first, second)
    return State((first % 3, second % 3, public % 3), (1, 1), (0, 0), 0, 0, -1)


def history(bets):
    return bets >= 3, bets % 3 == 1, bets % 3 == 2


def observe(rules, state, seat):
    card, public = state.cards[seat], state.cards[2] if state.round else -1
    raises, mine = (state.bets[1] if state.round else state.bets[0]) % 3, state.turn % 2 == seat
    return View(
        seat,
        (card == 0, card == 1, card == 2),
        (public == 0, public == 1, public == 2),
        card == public,
        history(state.bets[0]),
        history(state.bets[1]),
        (mine and raises > 0, True, mine and raises < (1 if rules.kuhn else 2)),
    )


def step(rules, state, first, second):
    seat = state.turn % 2
    action = second if seat else first
    if action == Action.FOLD:
        return state._replace(folded=seat)
    raising = action == Action.RAISE
    stake = max(state.stakes[0], state.stakes[1]) + raising * (1 if rules.kuhn else 2 + 2 * state.round)
    added = 1 if raising else 3 if state.turn == 0 else 0
    round_ends = not raising and state.turn > 0
    return State(
        state.cards,
        (state.stakes[0], stake) if seat else (stake, state.stakes[1]),
        (state.bets[0], state.bets[1] + added) if state.round else (state.bets[0] + added, 0),
        state.round + round_ends,
        0 if round_ends else state.turn + 1,
        -1,
    )


def outcome(rules, state):
    if state.folded >= 0:
        return FIRST_WINS if state.folded else SECOND_WINS
    if state.round < (1 if rules.kuhn else 2):
        return PLAYING
    first, second, public = state.cards
    lead = first - second + (0 if rules.kuhn else 3 * (int(first == public) - int(second == public)))
    return FIRST_WINS if lead > 0 else SECOND_WINS if lead < 0 else DRAW


def margin(rules, state):
    """The first player's winnings in chips."""
    ending = outcome(rules, state)
    return state.stakes[1] if ending == FIRST_WINS else -state.stakes[0] if ending == SECOND_WINS else 0


def reward(rules, state, seat):
    return margin(rules, state) * (1 - 2 * seat)


GAME = RealTimeGame(
    name="poker", rules=Rules(), state=State, observation=View, buttons=Action, legal="legal", symmetric=False,
    start=start, observe=observe, step=step, outcome=outcome, margin=margin, reward=reward,
)  # fmt: skip
