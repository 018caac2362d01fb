"""The timeline of a match on a board."""

import inspect
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Self

import numpy as np

from evo.engine.board_duel import BoardDuel
from evo.nets.evaluator import activations
from evo.search.symmetry import as_played
from evo.viewer import decisions
from evo.viewer.timeline import DecisionView, Occupant, OutputView, Timeline
from sims.board import RESIGN, BoardGame
from sims.board_states import words_of
from sims.board_text import fields_text
from sims.boardmatch import blamed
from sims.contract import PLAYING

_WAIT = 0.003  # seconds that a frame waits for a move


class BoardTimeline(Timeline[int]):
    """A board match, whose actions are moves. Steps count from the initial position, the opening included."""

    game: BoardGame

    def __init__(self, game: BoardGame, sides: Sequence[Occupant], seed: int, script: Sequence[int] = ()):
        super().__init__(game, sides, seed, script)
        self.duel = BoardDuel(game, sides[0].player, sides[1].player, seed)
        self.states, self.actions, self.opening = self.duel.states, self.duel.moves, self.duel.opening
        self.movers, self.has_secrets = self.duel.seats, bool(game.hidden)
        self._search: Future[int] | None = None
        self._decisions = {
            seat: decisions.NetworkDecisions(game, side.player, seed, seat, self._seen[seat], self._turns[seat])
            for seat, side in enumerate(self.sides)
            if side.player and side.network and (game.observe or side.network.topology.inputs != game.features)
        }

    @property
    def verdict(self) -> str:
        return super().verdict + " by resignation" * (self.actions[-1:] == [RESIGN])

    @property
    def move_count(self) -> int:
        return self.game.moves

    def legal_moves(self) -> dict[str, int]:
        return {self.game.name_of(move): move for move in self.duel.legal_moves()}

    def move_name(self, step: int) -> str:
        return self.game.name_of(self.actions[step])

    def text(self, step: int) -> str:
        """A `text` that takes no seat may show secrets, so a person who plays gets the observation in its place."""
        game, seat = self.game, self.viewpoint(step)
        is_safe = game.text and (not self.hides or len(inspect.signature(game.text).parameters) > 2)
        with blamed(game, self.seed):
            if is_safe or not game.hidden:
                return game.text_of(self.states[step], seat)
            unfinished = step - (step == self.steps and self.outcome != PLAYING)
            return fields_text(game.observation_of(self.states[unfinished], seat))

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

    def decision(self, step: int, seat: int) -> DecisionView:
        if seat in self._decisions:
            return self._decisions[seat].at(self._turn_at(step, seat), [self.actions[step]])
        game, names, network = self.game, self.output_names(seat), self.sides[seat].network
        assert network is not None
        played, own = as_played(network, game), list(network.topology.outputs)
        everything = activations(played, np.array([game.features_of(self.states[step])], np.float32))[0]
        values = everything[: network.topology.values].copy()
        values[own] = everything[list(played.topology.outputs)]
        chosen = self.actions[step] if len(names) == game.moves else None
        outputs = {index: OutputView(name, values[own[index]], int(index == chosen)) for index, name in names.items()}
        views = f", summed over {len(game.symmetries) + 1} views" * (played is not network)
        return DecisionView(played, values, outputs, f"move {step + 1}{views}")

    def input_names(self, seat: int) -> dict[int, str]:
        if seat in self._decisions:
            return decisions.input_names(self.game, self._decisions[seat].network.topology, seat)
        return dict(enumerate(self.game.feature_names))

    def output_names(self, seat: int) -> dict[int, str]:
        network = self.sides[seat].network
        rates_positions = network and len(network.topology.outputs) != self.game.moves
        return dict(enumerate(["value"] if rates_positions else self.game.notation))

    def packed_actions(self) -> np.ndarray:
        return np.array(self.actions, np.int32)

    def final_words(self) -> np.ndarray:
        return np.array(words_of(self.states[-1]), np.int64)

    def _turn_at(self, step: int, seat: int) -> int:
        """Return which of the seat's turns this step is, once its observations up to there have been worked out."""
        game, turns = self.game, self._turns[seat]
        own = [at for at in range(step + 1) if self.decides(at, seat)]
        with blamed(game, self.seed):
            for at in own[len(turns) :]:
                flags = [game.is_legal(self.states[at], move) for move in range(game.moves)]
                turns.append(at - self.opening)
                self._seen[seat].append(np.array([*game.numbers_of(self.states[at], seat), *flags, at], np.float32))
        return len(own) - 1
