"""A real-time game that does not compile, behind the same three routines as one that does."""

import copy
from typing import Any

import numpy as np

from evo.engine.realtime.layout import CONTROLS, MEMORY, SEAT, SEED, SKIPPED, STEP, layout_of
from evo.engine.realtime.physics import RAISED, Physics
from evo.jit.compiling import Callback, rows_at
from evo.jit.lanes import LANES
from evo.players.bots import MEMORY_SIZE
from sims.errors import UserError, raised_in
from sims.game import PLAYING, RealTimeGame
from sims.python_match import PythonMatch


class PythonPhysics(Physics):
    in_python = True
    rules = 0

    def __init__(self, game: RealTimeGame):
        self.game, self.layout = game, layout_of(game)
        self._matches: dict[tuple[int, int], PythonMatch] = {}  # by group and lane
        self._played: dict[tuple[int, int], list[list[float]]] = {}  # both seats' controls in each step so far
        self._lane = 0
        self._error: BaseException = UserError()
        self.begin, self.advance, self.settle = (
            Callback(routine, self._failed) for routine in (self._begin, self._advance, self._settle)
        )

    def state(self, rows: np.ndarray, lane: int) -> Any:
        return copy.deepcopy(self._matches[rows.ctypes.data, lane].state)

    def state_words(self, rows: np.ndarray, lane: int) -> np.ndarray:
        match = self._matches[rows.ctypes.data, lane]
        return np.array([*match.observe(0), *match.observe(1)], np.float32).view(np.int32)

    def failure(self, rows: np.ndarray, lane: int) -> BaseException:
        if not isinstance(self._error, Exception):
            return self._error
        seed, place = int(rows.view(np.int32)[SEED, lane]), raised_in(self._error, self.game.step.__code__.co_filename)
        return UserError(f"In the match with seed {max(seed, ~seed)}, the game {self.game.name} raised: {place}")

    def snapshot(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """A state may be any object, so the controls are kept, and played again."""
        playing = np.flatnonzero(rows.view(np.int32)[SKIPPED] == 0).tolist()
        return {str(lane): np.array(self._played[rows.ctypes.data, lane], np.float32) for lane in playing}

    def restore(self, rows: np.ndarray, snapshot: dict[str, np.ndarray]) -> None:
        for lane, played in snapshot.items():
            key = rows.ctypes.data, int(lane)
            self._matches[key] = PythonMatch(self.game, int(rows.view(np.int32)[SEED, int(lane)]))
            self._played[key] = played.tolist()
            for controls in self._played[key]:
                self._matches[key].step(controls[: len(controls) // 2], controls[len(controls) // 2 :])

    def _failed(self, error: BaseException) -> int:
        self._error = error
        return RAISED - self._lane

    def _begin(self, group: int, _: int, lane: int) -> int:
        rows, side, self._lane = rows_at(group, self.layout.rows), self.layout.side, lane
        words = rows.view(np.int32)
        words[side + SEED, lane], words[side + SEAT, lane] = words[SEED, lane], 1 - words[SEAT, lane]
        words[side + SKIPPED, lane] = words[SKIPPED, lane]
        words[[STEP, side + STEP, self.layout.outcome], lane] = 0
        for first in (MEMORY, side + MEMORY):
            rows[first : first + MEMORY_SIZE].reshape(LANES, MEMORY_SIZE)[lane] = 0
        if not words[SKIPPED, lane]:
            self._matches[group, lane], self._played[group, lane] = PythonMatch(self.game, int(words[SEED, lane])), []
            self._publish(rows, lane, self._matches[group, lane])
        return 0

    def _advance(self, group: int, _: int, __: int) -> int:
        rows, layout, over = rows_at(group, self.layout.rows), self.layout, 0
        words = rows.view(np.int32)
        sides = [rows[side + CONTROLS : side + layout.observations].T.tolist() for side in (0, layout.side)]
        for lane in np.flatnonzero(words[SKIPPED] == 0).tolist():
            self._lane, match, seat = lane, self._matches[group, lane], int(words[SEAT, lane])
            first, second = sides[seat][lane], sides[1 - seat][lane]
            match.step(first, second)
            self._played[group, lane].append(first + second)
            self._publish(rows, lane, match)
            words[[STEP, layout.side + STEP, layout.outcome], lane] = match.steps, match.steps, match.outcome
            over |= (match.outcome != PLAYING) << lane
        return over

    def _settle(self, group: int, _: int, lane: int) -> int:
        rows, game, self._lane = rows_at(group, self.layout.rows), self.game, lane
        state, seat = self._matches[group, lane].state, int(rows.view(np.int32)[SEAT, lane])
        margin = game.margin(game.rules, state) * (1 - 2 * seat) if game.margin else 0
        rewards = [game.reward(game.rules, state, own) if game.reward else 0 for own in (seat, 1 - seat)]
        rows[self.layout.points : self.layout.state, lane] = margin, *rewards
        return 0

    def _publish(self, rows: np.ndarray, lane: int, match: PythonMatch) -> None:
        for seat in (0, 1):
            seen = match.observe(seat)
            first = self.layout.observations + self.layout.side * (seat != rows.view(np.int32)[SEAT, lane])
            rows[first : first + len(seen), lane] = seen
