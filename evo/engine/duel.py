"""One real-time match, stepped from Python through the arena's own routines."""

from typing import NamedTuple

import numpy as np

from evo.engine.batch import Batch
from evo.players import Player
from evo.players.handicap import handicap_of
from sims.contract import Action, Seen, State
from sims.errors import UserError
from sims.float32 import records
from sims.float32.scalars import to_int
from sims.game import PLAYING, RealTimeGame
from sims.states import copied

Forced = tuple[tuple[float, ...] | None, ...]  # for each seat, the controls that were given in its player's place


class Moment(NamedTuple):
    """One step of a match. Each pair is (first player's, second player's), in the game's own types."""

    state: State  # before the step
    seen: tuple[Seen, Seen]  # the observations that the players acted on, which a `delay` makes old
    buttons: tuple[Action, Action]


class Duel:
    """The match that the arena plays for this seed with `first` in seat 0. A player of None presses nothing."""

    def __init__(self, game: RealTimeGame, first: Player | None, second: Player | None, seed: int):
        self.game, self.players, self.seed = game, (first, second), to_int(seed)
        self.steps = 0
        self.outcome = PLAYING
        self._delays = [player is not None and handicap_of(player).delay for player in self.players]
        self._batch = Batch(game, 1, self.players)
        self._batch.reset(self.seed)
        self._forced: dict[int, Forced] = {}  # by step

    def __reduce__(self) -> tuple[object, ...]:
        """A copy plays the match again, as machine code and a state of any class cannot be copied."""
        return Duel, (self.game, *self.players, self.seed), (self.steps, self._forced)

    def __setstate__(self, state: tuple[int, dict[int, Forced]]) -> None:
        for step in range(state[0]):
            self._decide(state[1].get(step, (None, None)))
            self._advance()

    @property
    def state(self) -> State:
        return self._batch.state(0)

    @property
    def state_words(self) -> np.ndarray:
        return self._batch.state_words(0)

    @property
    def margin(self) -> float:
        """The first player's lead in points."""
        return self._batch.points(0)[0]

    def observe(self, seat: int) -> Seen:
        if (seen := self._batch.observed(seat, 0)) is not None and not self._delays[seat]:
            return copied(seen)
        numbers = np.empty((1, len(self.game.observations[seat])), np.float32)
        self._batch.observe(seat, numbers)
        seen = self.game.observations[seat].build(numbers[0].tolist())
        return records.narrowed(seen) if self.game.float32 else seen

    def step(self, first: Action = None, second: Action = None) -> Moment:
        """Play one step. Controls given here take the place of that player's."""
        if self.outcome != PLAYING:
            raise UserError("The match is over.")
        state, seats = self.state, zip(self.game.controls, (first, second), strict=True)
        taken = self._decide(tuple(None if given is None else controls.numbers(given) for controls, given in seats))
        moment = Moment(state, (self.observe(0), self.observe(1)), (taken[0], taken[1]))
        self._advance()
        return moment

    def trace(self) -> list[Moment]:
        """Play to the end."""
        moments = []
        while self.outcome == PLAYING:
            moments.append(self.step())
        return moments

    def _decide(self, forced: Forced) -> list[Action]:
        """Return each seat's controls, in the game's own types."""
        taken = []
        for seat, (controls, given) in enumerate(zip(self.game.controls, forced, strict=True)):
            self._batch.decide(seat, numbers := np.empty((1, len(controls))))
            if given is not None:
                self._batch.observe(seat, seen := np.empty((1, len(self.game.observations[seat]))))
                self._batch.act(seat, numbers := np.array([self.game.allowed(given, seen[0], seat)], np.float32))
                self._forced[self.steps] = forced
            taken.append(controls.build(numbers[0].tolist()))
        return taken

    def _advance(self) -> None:
        self._batch.step(outcomes := np.empty(1, np.int32))
        self.steps, self.outcome = self.steps + 1, int(outcomes[0])
