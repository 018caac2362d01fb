"""Leduc poker, and with `--set rules.kuhn=true` Kuhn poker: games of bluffing whose equilibria are known exactly."""

import random
from dataclasses import dataclass, field
from enum import Enum
from typing import Annotated, NamedTuple

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, AtMost, BoardGame


class Rules(NamedTuple):
    kuhn: bool = False  # three cards, one round and one raise; Leduc has two of each card, two rounds and two raises


class Card(Enum):
    JACK = 0
    QUEEN = 1
    KING = 2


class Action(Enum):
    FOLD = 0
    CALL = 1  # or check
    RAISE = 2


@dataclass
class Table:
    cards: list[Card]  # the first seat's, the second seat's, the public one, and the rest of the deck
    stakes: list[int] = field(default_factory=lambda: [1, 1])
    rounds: list[list[Action]] = field(default_factory=lambda: [[]])  # the betting so far
    folded: int | None = None


@dataclass
class View:
    card: Card
    public: Card | None
    first_round: Annotated[list[Action], AtMost(4)]
    second_round: Annotated[list[Action], AtMost(4)]


def deck(rules):
    return list(Card) * (1 if rules.kuhn else 2)


def start(rules):
    cards = deck(rules)
    random.shuffle(cards)
    return Table(cards)


def to_move(rules, table):
    return len(table.rounds[-1]) % 2


def legal(rules, table, action):
    raises = table.rounds[-1].count(Action.RAISE)
    if action is Action.FOLD:
        return raises > 0
    return action is Action.CALL or raises < (1 if rules.kuhn else 2)


def play(rules, table, action):
    seat, betting = to_move(rules, table), table.rounds[-1]
    betting.append(action)
    if action is Action.FOLD:
        table.folded = seat
    elif action is Action.RAISE:
        table.stakes[seat] = max(table.stakes) + (1 if rules.kuhn else 2 * len(table.rounds))
    else:
        table.stakes[seat] = max(table.stakes)
        if len(betting) > 1:
            table.rounds.append([])
    return table


def public_card(rules, table):
    return table.cards[2] if len(table.rounds) > 1 and not rules.kuhn else None


def outcome(rules, table):
    if table.folded is not None:
        return FIRST_WINS if table.folded else SECOND_WINS
    if len(table.rounds) <= (1 if rules.kuhn else 2):
        return PLAYING
    first, second = ((card is public_card(rules, table), card.value) for card in table.cards[:2])
    return FIRST_WINS if first > second else SECOND_WINS if first < second else DRAW


def observe(rules, table, seat):
    second_round = table.rounds[1] if len(table.rounds) > 1 else []
    return View(table.cards[seat], public_card(rules, table), table.rounds[0], second_round)


def redeal(rules, table, seat):
    seen = (seat, 2) if public_card(rules, table) else (seat,)
    places = [at for at in range(len(table.cards)) if at not in seen]
    for at, card in zip(places, random.sample([table.cards[at] for at in places], len(places)), strict=True):
        table.cards[at] = card
    return table


def margin(rules, table):
    """The first seat's winnings in chips."""
    ending = outcome(rules, table)
    return table.stakes[1] if ending == FIRST_WINS else -table.stakes[0] if ending == SECOND_WINS else 0


def reward(rules, table, seat):
    return margin(rules, table) * (1 - 2 * seat)


def text(rules, table, seat):
    public = public_card(rules, table)
    lines = [f"Your card: {table.cards[seat].name}" + (f"   On the table: {public.name}" if public else "")]
    lines += [", ".join(action.name for action in betting) for betting in table.rounds if betting]
    if table.folded is None and outcome(rules, table) != PLAYING:
        lines.append(f"Their card: {table.cards[1 - seat].name}")
    return "\n".join([*lines, f"Stakes: yours {table.stakes[seat]}, theirs {table.stakes[1 - seat]}"])


GAME = BoardGame(
    name="poker", rules=Rules(), state=Table, moves=Action, observation=View, observe=observe, redeal=redeal,
    start=start, to_move=to_move, legal=legal, play=play, outcome=outcome, margin=margin, reward=reward, text=text,
)  # fmt: skip
