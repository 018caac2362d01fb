"""A match that remembers every step, so that it can be shown forwards and backwards."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from evo.evaluation.recording import recorded_seat
from evo.loading.named import NamedPlayer
from evo.nets.network import Network
from evo.players import Player
from evo.players.handicap import unhandicapped
from evo.store.games import GameStamp
from evo.store.replays import RecordedSeat, Replay, state_hash
from sims.game import DRAW, FIRST_WINS, PLAYING, Game

Action = TypeVar("Action")


@dataclass(frozen=True)
class Occupant:
    """Who sits in a seat. With no `player` it is a person, or someone known only from a replay."""

    seat: RecordedSeat
    player: Player | None = None
    person: bool = False

    @classmethod
    def of(cls, named: NamedPlayer) -> Self:
        return cls(recorded_seat(named), named.player)

    @classmethod
    def of_person(cls, name: str = "you") -> Self:
        return cls(RecordedSeat(name, "person"), person=True)

    @property
    def name(self) -> str:
        return self.seat.name

    @property
    def network(self) -> Network | None:
        player = self.player and unhandicapped(self.player)
        return player if isinstance(player, Network) else None


class OutputView(NamedTuple):
    """One of a network's outputs, under the name and with the sign that it had for the game."""

    name: str
    value: float = 0.0
    push: int = 0  # 1 if it was acted on, or -1 for an axis that the network drove down; else 0
    probability: float | None = None  # of a button or a member of a choice, if the network draws its actions
    spread: float | None = None  # of an axis: the standard deviation of its draw


@dataclass(frozen=True)
class DecisionView:
    """What a network held for one decision, and what came of it."""

    played: Network  # the seat's network, or on a symmetric board a copy for each view, with the outputs summed
    values: np.ndarray  # the seat's network's inputs, then every neuron
    outputs: dict[int, OutputView]  # those of this seat, by their positions
    note: str = ""


class Timeline(ABC, Generic[Action]):
    """A match so far: `actions[i]` leads from step i to the next. `script` is played first, whoever sits there."""

    seconds_per_step = 0.7
    has_secrets: bool  # whether a seat must not see what the other one sees
    opening = 0  # how many of the first steps were left to chance

    def __init__(self, game: Game, sides: Sequence[Occupant], seed: int, script: Sequence[Action] = ()):
        self.game, self.sides, self.seed, self.script = game, tuple(sides), seed, script
        self.states: list[object] = []
        self.actions: list[Action] = []
        self.movers: list[int] = []  # in a game of turns, the seat to move at each step
        # For each seat, the steps after the opening in which it has acted, and what it saw in those.
        self._turns: tuple[list[int], list[int]] = [], []
        self._seen: tuple[list[np.ndarray], list[np.ndarray]] = [], []
        self.outcome = PLAYING
        self.cut_short = False  # a replay that stops before the match ends
        self.title = ""  # which match this is
        self.warning = ""

    @property
    def steps(self) -> int:
        return len(self.actions)

    @property
    def real_time(self) -> bool:
        return not self.game.takes_turns

    @property
    def over(self) -> bool:
        return self.outcome != PLAYING or self.cut_short

    @property
    def people(self) -> list[int]:
        return [seat for seat, side in enumerate(self.sides) if side.person]

    @property
    def needs_person(self) -> bool:
        """Whether the next step takes a person's input."""
        acting = self.people if self.real_time else self.movers[-1] in self.people
        return bool(acting) and self.steps >= len(self.script)

    @property
    def hides(self) -> bool:
        """Whether a person is playing, who may be shown only their own side."""
        return self.has_secrets and bool(self.people) and not self.over

    def viewpoint(self, step: int) -> int:
        """Return the seat from which this step is shown: a person's, or else the first."""
        return self.movers[step] if len(self.people) == 2 and not self.real_time else min(self.people, default=0)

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
        return self.real_time or (step >= self.opening and self.movers[step] == seat)

    def taken_over(self, step: int, seat: int) -> Self:
        """Return the same match up to `step`, and from there with a person in `seat`."""
        sides = list(self.sides)
        if not sides[seat].person:
            sides[seat] = Occupant.of_person("your friend" if sides[1 - seat].person else "you")
        fork = type(self)(self.game, sides, self.seed, self.actions[:step])
        fork.reach(step)
        fork.title = f"taken over at step {step}"
        return fork

    def to_replay(self) -> Replay:
        seats = self.sides[0].seat, self.sides[1].seat
        final_hash = state_hash(self.final_words())
        return Replay(GameStamp.of(self.game), self.seed, seats, self.packed_actions(), self.outcome, final_hash)

    @abstractmethod
    def advance(self, given: Action | None = None) -> None:
        """Play one step. `given` is what the people do in it."""

    @property
    @abstractmethod
    def move_count(self) -> int:
        """How many moves there are to choose from by name. It is 0 in real time, and where a move has several parts."""

    @abstractmethod
    def legal_moves(self) -> dict[str, Action]:
        """Return those of them that may be played now."""

    @abstractmethod
    def move_name(self, step: int) -> str: ...

    @abstractmethod
    def text(self, step: int) -> str:
        """Return a position in a game of turns as text, from its viewpoint."""

    @abstractmethod
    def decision(self, step: int, seat: int) -> DecisionView:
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
