"""A match that remembers every step, so that it can be shown forwards and backwards."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evo.evaluation.recording import seat_of
from evo.loading.players import NamedPlayer
from evo.nets.network import Network
from evo.players import Player
from evo.players.handicap import unhandicapped
from evo.store.games import GameStamp
from evo.store.replays import Replay, Seat, state_hash
from sims.game import DRAW, FIRST_WINS, PLAYING

SEAT_NAMES = ("first", "second")


@dataclass(frozen=True)
class Side:
    """Who sits in a seat. With no `player` it is a person, or someone known only from a replay."""

    seat: Seat
    player: Player | None = None
    person: bool = False

    @classmethod
    def of(cls, named: NamedPlayer) -> Self:
        return cls(seat_of(named), named.player)

    @classmethod
    def of_person(cls, name: str = "you") -> Self:
        return cls(Seat(name, "person"), person=True)

    @property
    def name(self) -> str:
        return self.seat.name

    @property
    def network(self) -> Network | None:
        player = unhandicapped(self.player)
        return player if isinstance(player, Network) else None


@dataclass(frozen=True)
class Decision:
    """What a network was fed for one decision, and what came of it."""

    played: Network  # the seat's network, or on a symmetric board a copy for each view, with the outputs summed
    inputs: np.ndarray  # (inputs,) float32
    output_names: Sequence[str]  # what each output meant, which a mirror changes
    chosen: Sequence[int]  # the outputs that were acted on
    note: str = ""


class Timeline(ABC):
    """A match so far: `actions[i]` leads from `states[i]` to the next. `script` is played first, whoever sits there."""

    real_time: bool
    seconds_per_step: float
    opening = 0  # how many of the first steps were left to chance

    def __init__(self, game: Any, sides: Sequence[Side], seed: int, script: Sequence[Any] = ()):
        self.game, self.sides, self.seed, self.script = game, tuple(sides), seed, script
        self.states: list[Any] = []
        self.actions: list[Any] = []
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

    def close(self) -> None:  # noqa: B027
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
    def advance(self, given: Any = None) -> None:
        """Play one step, with the people's input if it is needed."""

    @abstractmethod
    def decision(self, step: int, seat: int) -> Decision:
        """Return the decision that the network in `seat` took for this step."""

    @abstractmethod
    def input_names(self) -> list[str]: ...

    @abstractmethod
    def output_names(self, seat: int) -> list[str]: ...

    @abstractmethod
    def action_cells(self, step: int) -> dict[str, object]:
        """Return `actions[step]` as the columns of a table."""

    @abstractmethod
    def packed_actions(self) -> np.ndarray: ...

    @abstractmethod
    def final_words(self) -> np.ndarray: ...
