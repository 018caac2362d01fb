"""Tricks: each player has five cards of a deck of thirteen, and cannot see the other's. Change it into your own game.

    evoduel check mygame.py
    evoduel train --game mygame.py --minutes 0.5 --out runs/mine
    evoduel play runs/mine --game mygame.py

One player leads a card and the other answers. The higher card takes the trick and leads next, and most tricks win.
The rules are ordinary Python, and `random` is seeded for each match. docs/boards.md has the whole contract.
"""

import random
from dataclasses import dataclass, field

from sims import FIRST_WINS, PLAYING, SECOND_WINS, BoardGame
from sims.shapes import INK, SEAT, SHADE, Box, Picture, Shape, Spot, Text

NAMES = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
DECK = range(len(NAMES))  # A card is its rank, and a move is the card that is played.
HAND = 5


@dataclass
class Deal:
    """The state of a match. It holds every secret, and no player may read it."""

    hands: list[list[int]]
    played: list[int] = field(default_factory=list)
    tricks: list[int] = field(default_factory=lambda: [0, 0])
    turn: int = 0

    @property
    def led(self) -> int | None:
        """The card that waits for an answer."""
        return self.played[-1] if len(self.played) % 2 else None


@dataclass
class Observation:
    """All that one seat knows. Each list has a flag for each card of the deck."""

    hand: list[bool]
    played: list[bool]
    led: list[bool]
    my_tricks: int
    their_tricks: int


def start(rules: object) -> Deal:
    cards = random.sample(DECK, 2 * HAND)
    return Deal([sorted(cards[:HAND]), sorted(cards[HAND:])])


def to_move(rules: object, deal: Deal) -> int:
    return deal.turn


def legal(rules: object, deal: Deal, card: int) -> bool:
    return card in deal.hands[deal.turn]


def play(rules: object, deal: Deal, card: int) -> Deal:
    led = deal.led
    deal.hands[deal.turn].remove(card)
    deal.played.append(card)
    if led is None or card < led:
        deal.turn = 1 - deal.turn
    if led is not None:
        deal.tricks[deal.turn] += 1
    return deal


def outcome(rules: object, deal: Deal) -> int:
    if deal.tricks[0] > HAND // 2:
        return FIRST_WINS
    return SECOND_WINS if deal.tricks[1] > HAND // 2 else PLAYING


def observe(rules: object, deal: Deal, seat: int) -> Observation:
    return Observation(
        hand=[card in deal.hands[seat] for card in DECK],
        played=[card in deal.played for card in DECK],
        led=[card == deal.led for card in DECK],
        my_tricks=deal.tricks[seat],
        their_tricks=deal.tricks[1 - seat],
    )


def redeal(rules: object, deal: Deal, seat: int) -> Deal:
    """Draw again all that this seat cannot see. A search can then play the game without cheating."""
    unseen = [card for card in DECK if card not in deal.hands[seat] and card not in deal.played]
    deal.hands[1 - seat] = sorted(random.sample(unseen, len(deal.hands[1 - seat])))
    return deal


def thrifty(obs: Observation, legal: list[int]) -> int:
    """A hand-written opponent, to measure champions by. It plays its lowest card that wins, or else its lowest."""
    winning = [card for card in legal if any(obs.led[:card])]
    return min(winning or legal)


def text(rules: object, deal: Deal, seat: int) -> str:
    """For the terminal. With the parameter `seat`, it shows each person only their own side."""
    played, hand = (" ".join(NAMES[card] for card in cards) for cards in (deal.played, deal.hands[seat]))
    led = "" if deal.led is None else f"\nTo answer: {NAMES[deal.led]}"
    return f"Tricks: {deal.tricks[seat]} to {deal.tricks[1 - seat]}\nPlayed: {played}{led}\nYour hand: {hand}"


def card_at(x: float, y: float, name: str, color: str) -> list[Shape]:
    return [Box(x, y, 1, 1.4, color, rounding=0.12), Text(x, y, name, 0.6, SHADE)]


def picture(rules: object, deal: Deal, seat: int) -> Picture:
    """For the viewer, likewise. A click on a Spot plays the move of that name."""
    shapes: list[Shape] = [Text(4, 2, f"tricks: {deal.tricks[1 - seat]}", 0.35)]
    shapes.append(Text(4, -2, f"tricks: {deal.tricks[seat]}", 0.35))
    for place in range(len(deal.hands[1 - seat])):
        shapes += card_at(1.2 * place - 2.4, 2, "", SEAT[1 - seat])
    for place, card in enumerate(deal.played[-2:] if deal.led is None else [deal.led]):
        shapes += card_at(1.2 * place - 0.6, 0, NAMES[card], INK)
    for place, card in enumerate(deal.hands[seat]):
        x = 1.2 * place - 2.4
        shapes += [*card_at(x, -2, NAMES[card], SEAT[seat]), Spot(x, -2, 1, 1.4, NAMES[card])]
    return Picture(left=-5, bottom=-3, right=5, top=3, shapes=shapes)


GAME = BoardGame(
    name="mygame",
    state=Deal,
    moves=len(DECK),
    observation=Observation,
    start=start,
    to_move=to_move,
    legal=legal,
    play=play,
    outcome=outcome,
    observe=observe,
    # The rest is optional.
    redeal=redeal,
    notation=NAMES,
    bots={"thrifty": thrifty},
    text=text,
    picture=picture,
)
