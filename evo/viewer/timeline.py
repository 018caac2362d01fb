"""A match that remembers every step, so that it can be shown forwards and backwards."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from evo.loading.named import NamedPlayer
from evo.nets.network import Network
from evo.players import Player
from evo.players.handicap import unhandicapped
from evo.store.games import GameStamp
from evo.store.replays import Replay, Seat, state_hash
from sims.game import DRAW, FIRST_WINS, PLAYING, Game

SEAT_NAMES = ("first", "second")

Action = TypeVar("Action")


@dataclass(frozen=True)
class Side:
    """Who sits in a seat. With no `player` it is a person, or someone known only from a replay."""

    seat: Seat
    player: Player | None = None
    person: bool = False

    @classmethod
    def of(cls, named: NamedPlayer) -> Self:
        return cls(Seat.of(named.name, named.identity, named.player), named.player)

    @classmethod
    def of_person(cls, name: str = "you") -> Self:
        return cls(Seat(name, "person"), person=True)

    @property
    def name(self) -> str:
        return self.seat.name

    @property
    def network(self) -> Network | None:
        player = self.player and unhandicapped(self.player)
        return player if isinstance(player, Network) else None


class Output(NamedTuple):
    """One of a network's outputs, under the name and with the sign that it had for the game."""

    name: str
    value: float = 0.0
    push: int = 0  # 1 if it was acted on, or -1 for an axis that the network drove down; else 0
    probability: float | None = None  # of a button or a member of a choice, if the network draws its actions
    spread: float | None = None  # of an axis: the standard deviation of its draw


@dataclass(frozen=True)
class Decision:
    """What a network held for one decision, and what came of it."""

    played: Network  # the seat's network, or on a symmetric board a copy for each view, with the outputs summed
    values: np.ndarray  # the seat's network's inputs, then every neuron
    outputs: dict[int, Output]  # those of this seat, by their positions
    note: str = ""


class Timeline(ABC, Generic[Action]):
    """A match so far: `actions[i]` leads from step i to the next. `script` is played first, whoever sits there."""

    real_time: bool
    seconds_per_step: float
    opening = 0  # how many of the first steps were left to chance

    def __init__(self, game: Game, sides: Sequence[Side], seed: int, script: Sequence[Action] = ()):
        self.game, self.sides, self.seed, self.script = game, tuple(sides), seed, script
        self.states: list[object] = []
        self.actions: list[Action] = []
        self.outcome = PLAYING
        self.cut_short = False  # a replay that stops before the match ends
        self.title = ""  # which match this is
        self.warning = ""

    @property
    def steps(self) -> int:
        return len(self.actions)

    @property
    def over(self) -> bool:
        return self.outcome != PLAYING or self.cut_short

    @property
    def people(self) -> list[int]:
        return [seat for seat, side in enumerate(self.sides) if side.person]

    @property
    def verdict(self) -> str:
        if self.outcome == PLAYING:
            return "The recording ends here"
        if self.outcome == DRAW:
            return "Draw"
        name = self.sides[0 if self.outcome == FIRST_WINS else 1].name
        return "You win" if name == "you" else f"{name} wins"

    def reach(self, steps: int, *, wait: bool = True) -> None:
        """Play on until there are that many steps, the match is over, or a person is needed.

        Without `wait`, stop as well where a player is still searching.
        """
        while self.steps < steps and not self.over and not self.needs_person and (wait or self.ready()):
            self.advance()

    def ready(self) -> bool:
        """Whether `advance` would return at once."""
        return True

    def close(self) -> None:
        """Stop any search."""

    def decides(self, step: int, seat: int) -> bool:
        """Whether `seat` had a say in `actions[step]`."""
        return True

    def taken_over(self, step: int, seat: int) -> Self:
        """Return the same match up to `step`, and from there with a person in `seat`."""
        sides = list(self.sides)
        if not sides[seat].person:
            sides[seat] = Side.of_person("your friend" if sides[1 - seat].person else "you")
        fork = type(self)(self.game, sides, self.seed, self.actions[:step])
        fork.reach(step)
        fork.title = f"taken over at step {step}"
        return fork

    def to_replay(self) -> Replay:
        seats = self.sides[0].seat, self.sides[1].seat
        final_hash = state_hash(self.final_words())
        return Replay(GameStamp.of(self.game), self.seed, seats, self.packed_actions(), self.outcome, final_hash)

    @property
    @abstractmethod
    def needs_person(self) -> bool:
        """Whether the next step takes a person's input."""

    @abstractmethod
    def advance(self) -> None:
        """Play one step."""

    @abstractmethod
    def decision(self, step: int, seat: int) -> Decision:
        """Return the decision that the network in `seat` took for this step."""

    @abstractmethod
    def input_names(self, seat: int) -> dict[int, str]:
        """Return the names of the inputs that this seat's network uses, the memory aside, by their positions."""

    @abstractmethod
    def output_names(self, seat: int) -> dict[int, str]: ...

    @abstractmethod
    def packed_actions(self) -> np.ndarray: ...

    @abstractmethod
    def final_words(self) -> np.ndarray: ...
