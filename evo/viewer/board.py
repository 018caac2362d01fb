"""The timeline of a match on a board."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Self

import numpy as np

from evo.engine.board_duel import BoardDuel
from evo.nets.evaluator import activations
from evo.search.symmetry import as_played
from evo.viewer.timeline import Decision, Output, Side, Timeline
from sims.board import RESIGN, BoardGame
from sims.board_states import words_of

_WAIT = 0.003  # seconds that a frame waits for a move


class BoardTimeline(Timeline[int]):
    """A board match, whose actions are moves. Steps count from the initial position, the opening included."""

    game: BoardGame
    real_time = False
    seconds_per_step = 0.7

    def __init__(self, game: BoardGame, sides: Sequence[Side], seed: int, script: Sequence[int] = ()):
        super().__init__(game, sides, seed, script)
        self.duel = BoardDuel(game, sides[0].player, sides[1].player, seed)
        self.states, self.actions, self.opening = self.duel.states, self.duel.moves, self.duel.opening
        self._search: Future[int] | None = None

    @property
    def verdict(self) -> str:
        return super().verdict + " by resignation" * (self.actions[-1:] == [RESIGN])

    @property
    def needs_person(self) -> bool:
        return self.sides[self.duel.seat].person and self.steps >= len(self.script)

    def ready(self) -> bool:
        """Return whether the next move is known. A search runs on another thread, so that the window stays alive."""
        if self.steps < len(self.script):
            return True
        if self._search is None:
            executor = ThreadPoolExecutor(1)
            self._search = executor.submit(self.duel.think)
            executor.shutdown(wait=False)
        return bool(wait([self._search], _WAIT).done)

    def close(self) -> None:
        while self._search is not None and not wait([self._search], _WAIT).done:
            self.duel.cancel()
        self._search = None

    def advance(self, given: int | None = None) -> None:
        if self.steps < len(self.script):
            given = self.script[self.steps]
        elif self._search is not None:
            given, self._search = self._search.result(), None
        self.duel.step(given)
        self.outcome = self.duel.outcome

    def taken_over(self, step: int, seat: int) -> Self:
        fork = super().taken_over(step, seat)
        other = self.sides[1 - seat]
        if other.player is None and not other.person:
            fork = fork.taken_over(step, 1 - seat)
            fork.warning = f"{other.name} is not at hand, so you move for both sides"
        return fork

    def decides(self, step: int, seat: int) -> bool:
        return step >= self.opening and self.duel.seats[step] == seat

    def decision(self, step: int, seat: int) -> Decision:
        game, names, network = self.game, self.output_names(seat), self.sides[seat].network
        assert network is not None
        played, own = as_played(network, game), list(network.topology.outputs)
        everything = activations(played, np.array([game.features_of(self.states[step])], np.float32))[0]
        values = everything[: network.topology.values].copy()
        values[own] = everything[list(played.topology.outputs)]
        chosen = self.actions[step] if len(names) == game.moves else None
        outputs = {index: Output(name, values[own[index]], int(index == chosen)) for index, name in names.items()}
        views = f", summed over {len(game.symmetries) + 1} views" * bool(game.symmetries)
        return Decision(played, values, outputs, f"move {step + 1}{views}")

    def input_names(self, seat: int) -> dict[int, str]:
        return dict(enumerate(self.game.feature_names))

    def output_names(self, seat: int) -> dict[int, str]:
        network = self.sides[seat].network
        rates_positions = network and len(network.topology.outputs) != self.game.moves
        return dict(enumerate(["value"] if rates_positions else self.game.notation))

    def packed_actions(self) -> np.ndarray:
        return np.array(self.actions, np.int32)

    def final_words(self) -> np.ndarray:
        return np.array(words_of(self.states[-1]), np.int64)
