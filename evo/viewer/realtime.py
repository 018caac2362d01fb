"""The timeline of a match whose actions are controls: one in real time, or of an environment's turns."""

import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np

from evo.engine.arena import Arena
from evo.engine.batch import Batch
from evo.engine.tracing import packed
from evo.viewer import decisions
from evo.viewer.state_fields import observation_text
from evo.viewer.timeline import DecisionView, Occupant, Timeline
from sims.controls import THRESHOLD, Kind
from sims.game import PLAYING, RealTimeGame
from sims.outside.game import MASK, OutsideGame

Action = Sequence[Sequence[float]]  # the controls of both seats, as numbers


class RealTimeTimeline(Timeline[Action]):
    """A state may be costly to copy, so `states` is filled only for a `picture`."""

    game: RealTimeGame

    def __init__(self, game: RealTimeGame, sides: Sequence[Occupant], seed: int, script: Sequence[Action] = ()):
        super().__init__(game, sides, seed, script)
        self.has_secrets = game.takes_turns  # An environment does not say, and it may be a game of cards.
        if self.real_time:
            self.seconds_per_step = 1 / game.steps_per_second
        self.observations: tuple[list[np.ndarray], list[np.ndarray]] = [], []  # of each seat, before any delay
        self._batch = Batch(game, 1, (sides[0].player, sides[1].player))
        self._batch.reset(seed)
        self._decisions = {
            seat: decisions.NetworkDecisions(game, side.player, seed, seat, self._seen[seat], self._turns[seat])
            for seat, side in enumerate(sides)
            if side.player and side.network
        }
        self._original: Sequence[Action] = ()  # after a takeover, what an absent player goes on doing
        self._observe()

    @property
    def holds_gil(self) -> bool:
        return self._batch.backend.holds_gil

    @property
    def move_count(self) -> int:
        choices = [len(own.fields[0].members) * (len(own) == 1) for own in self.game.controls]
        return 0 if self.real_time or 0 in choices else max(choices)

    def legal_moves(self) -> dict[str, Action]:
        if self.outcome != PLAYING or not self.move_count:
            return {}
        (head,) = decisions.heads_of(self.game, seat := self.movers[-1])
        legal = np.flatnonzero(decisions.legal_members(head, self.observations[seat][-1])).tolist()
        return {self._name(seat, move): ([move], [move]) for move in legal}

    def move_name(self, step: int) -> str:
        numbers = self.actions[step][seat := self.movers[step]]
        return self._name(seat, int(numbers[0])) if self.move_count else " ".join(f"{n:g}" for n in numbers)

    def text(self, step: int) -> str:
        """The mask is left out where the legal moves are listed by name, and for a waiting seat, which has none."""
        seat = self.viewpoint(step)
        left_out = [MASK] if self.move_count or self.movers[step] != seat else []
        seen, shapes = self.observations[seat], self.game.shapes[seat] if isinstance(self.game, OutsideGame) else {}
        return observation_text(self.game.observations[seat], seen[step], seen[max(step - 1, 0)], shapes, left_out)

    def advance(self, given: Action | None = None) -> None:
        self.actions.append(tuple(self._act(seat, given) for seat in (0, 1)))
        self._batch.step(outcomes := np.empty(1, np.int32))
        self.outcome = int(outcomes[0])
        self._observe()

    def check_ends(self, waiting: Callable[[int], None]) -> None:
        """Raise if the players' match has no end. The arena finds that out far sooner than a timeline."""
        first, second = (side.player for side in self.sides)
        if first and second:
            with Arena(self.game, workers=1) as arena:
                arena.play([first], [second], np.array([self.seed]), waiting)

    def replayed_states(self) -> Iterator[object]:
        """Yield the state before each step."""
        batch = Batch(self.game, 1)
        batch.reset(self.seed)
        for action in self.actions:
            yield batch.state(0)
            for seat, controls in enumerate(action):
                batch.act(seat, np.array([controls], np.float32))
            batch.step(np.empty(1, np.int32))

    def action_before(self, step: int) -> Action:
        """Return the controls that led to this step, which are at rest at the start."""
        return self.actions[step - 1] if step else [controls.idle for controls in self.game.controls]

    def taken_over(self, step: int, seat: int) -> Self:
        fork = super().taken_over(step, seat)
        fork._original = self._original or self.actions
        other = self.sides[1 - seat]
        if other.player is None and not other.person:
            fork.warning = f"{other.name} is not at hand, and only repeats its recorded controls"
        return fork

    def decision(self, step: int, seat: int) -> DecisionView:
        return self._decisions[seat].at(bisect.bisect_left(self._turns[seat], step), self.actions[step][seat])

    def input_names(self, seat: int) -> dict[int, str]:
        return decisions.input_names(self.game, self._decisions[seat].network.topology, seat)

    def output_names(self, seat: int) -> dict[int, str]:
        return decisions.output_names(self.game, seat)

    def packed_actions(self) -> np.ndarray:
        numbers = np.zeros((self.steps, 2, max(map(len, self.game.controls))), np.float32)
        for seat, controls in enumerate(self.game.controls if self.steps else ()):
            numbers[:, seat, : len(controls)] = [action[seat] for action in self.actions]
        return packed(numbers, self.game)

    def final_words(self) -> np.ndarray:
        return self._batch.state_words(0)

    def _name(self, seat: int, move: int) -> str:
        member = self.game.controls[seat].fields[0].members[move]
        return str(member.value) if isinstance(member, int) else member.name

    def _observe(self) -> None:
        if not self.real_time:
            self.movers.append(self._batch.mover(0))
        for seat, observation in enumerate(self.game.observations):
            self._batch.observe(seat, numbers := np.empty((1, len(observation)), np.float32))
            self.observations[seat].append(numbers[0])
            if self.decides(self.steps, seat):
                self._turns[seat].append(self.steps)
                self._seen[seat].append(numbers[0])
        if self.game.picture:
            self.states.append(self._batch.state(0))

    def _act(self, seat: int, given: Action | None) -> tuple[float, ...]:
        """Set and return a seat's controls. Its player decides even under a script, so that its memory keeps up."""
        controls = self.game.controls[seat]
        self._batch.decide(seat, numbers := np.empty((1, len(controls)), np.float32))
        if self.steps < len(self.script):
            numbers[0] = self.script[self.steps][seat][: len(controls)]
        elif self.sides[seat].player is None:
            recorded = self._original[self.steps][seat] if self.steps < len(self._original) else controls.idle
            is_given = given is not None and self.sides[seat].person and self.decides(self.steps, seat)
            wanted = given[seat] if given is not None and is_given else recorded
            numbers[0] = self.game.allowed(wanted, self.observations[seat][-1].tolist(), seat)
        self._batch.act(seat, numbers)
        taken = zip(controls.fields, numbers[0].tolist(), strict=True)
        return tuple(float(number > THRESHOLD) if control.kind is Kind.BUTTON else number for control, number in taken)
