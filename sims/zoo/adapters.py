"""A game in Gymnasium's terms: spaces, arrays and rewards. The environments of both libraries stand on these."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces

from sims.board import RESIGN
from sims.boardmatch import BoardMatch
from sims.contract import Action, Seen
from sims.errors import UserError
from sims.game import PLAYING, score_of
from sims.match import PlainMatch, checked_seed
from sims.zoo.actions import Space, action_space, control_numbers

RENDER_MODES = ["ansi"]
_LARGEST = np.finfo(np.float32).max


class Adapter(ABC):
    def __init__(self, game: Any, render_mode: str | None):
        self.game, self.render_mode = game, render_mode
        self.metadata = {"name": f"{game.name}_v{game.version}", "render_modes": RENDER_MODES, "render_fps": 30}
        self._match: Any = None
        self._seeds = np.random.default_rng()

    @abstractmethod
    def observation_space(self, seat: int) -> Space: ...

    @abstractmethod
    def action_space(self, seat: int) -> Space: ...

    @abstractmethod
    def observe(self, seat: int) -> Seen: ...

    @abstractmethod
    def _new_match(self, seed: int) -> PlainMatch | BoardMatch: ...

    @property
    def match(self) -> Any:
        if self._match is None:
            raise UserError("Call the environment's reset first.")
        return self._match

    @property
    def over(self) -> bool:
        return bool(self.match.outcome != PLAYING)

    def begin(self, seed: int | None) -> int:
        """A seed gives the arena's start for that seed, and decides the starts of later matches that have none."""
        if seed is None:
            seed = int(self._seeds.integers(2**31))
        else:
            self._seeds = np.random.default_rng(seed := checked_seed(seed, math.inf))
        seed %= 2**31
        self._match = self._new_match(seed)
        return seed

    def reward(self, seat: int) -> float:
        return 2 * score_of(self.match.outcome, seat) - 1 if self.over else 0.0

    def render(self) -> str | None:
        return None if self.render_mode is None else str(getattr(self.match, "text", lambda: self.match.state)())


def _numbers(count: int) -> spaces.Box:
    return spaces.Box(-_LARGEST, _LARGEST, (count,), np.float32)


class RealTimeAdapter(Adapter):
    def observation_space(self, seat: int) -> spaces.Box:
        return _numbers(len(self.game.observations[seat]))

    def action_space(self, seat: int) -> Space:
        return action_space(self.game.controls[seat])

    def observe(self, seat: int) -> np.ndarray:
        return np.array(self.game.observations[seat].flatten(self.match.observe(seat)), np.float32)

    def step(self, first: Action, second: Action) -> None:
        if self.over:
            raise UserError("The match is over. Call the environment's reset.")
        self.match.step(*map(control_numbers, self.game.controls, (first, second)))

    def reward(self, seat: int) -> float:
        return float(self.match.reward(seat)) if self.game.reward and self.over else super().reward(seat)

    def _new_match(self, seed: int) -> PlainMatch:
        return PlainMatch(self.game, seed)


class BoardAdapter(Adapter):
    def observation_space(self, seat: int) -> spaces.Dict:
        return spaces.Dict(
            observation=_numbers(len(self.game.seen)), action_mask=spaces.Box(0, 1, (self.game.moves,), np.int8)
        )

    def action_space(self, seat: int) -> spaces.Discrete[np.int64]:
        return spaces.Discrete(self.game.moves)

    def observe(self, seat: int) -> dict[str, np.ndarray]:
        match, game = self.match, self.game
        mask = np.zeros(game.moves, np.int8)
        mask[match.legal_moves() if seat == match.seat else []] = 1
        return {"observation": np.array(match.view(seat), np.float32), "action_mask": mask}

    def play(self, move: Action) -> None:
        """An illegal move loses."""
        if self.over:
            raise UserError("The game is over. Call the environment's reset.")
        move = self.game.move_number(move)
        if np.shape(move) or move not in range(RESIGN, self.game.moves):
            raise UserError(f"An action is a move's number, from 0 to {self.game.moves - 1}, not {move!r}.")
        self.match.play(int(move) if move in self.match.legal_moves() else RESIGN)

    def _new_match(self, seed: int) -> BoardMatch:
        return BoardMatch(self.game, seed)
