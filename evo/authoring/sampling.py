"""Random play of a real-time game in the arena's own routines, with every step kept."""

import time
from typing import NamedTuple, NoReturn, Protocol

import numpy as np

from evo.engine.backends.base import RAISED, Backend
from evo.engine.layout import CONTROLS, SEED, STEP
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES
from evo.rng import Rng
from sims.controls import Kind
from sims.game import RealTimeGame

MAX_STEPS, MAX_WORDS = 6000, 2**23  # in each lane; in all
MAX_PYTHON_STEPS, PYTHON_SECONDS = 1500, 2.0
_FEWEST_STEPS = 50
_CHANGES = np.array([0.0, 0.02, 0.1, 0.5])  # how often a player presses anew; each match draws one for each player
_PRESSING = np.array([0.0, 0.25, 0.5, 0.5])


class Moment(NamedTuple):
    """One step in one lane."""

    seed: int
    played: np.ndarray  # the match's controls up to and with this step; (steps, seats, controls)
    before: np.ndarray  # the lane's rows
    after: np.ndarray


class Sample(NamedTuple):
    """A lane plays one match after another, with the first seat on its first side."""

    before: np.ndarray  # (steps, rows, lanes)
    after: np.ndarray
    seen_rows: np.ndarray  # (seats, observations)
    control_rows: np.ndarray  # (seats, controls)

    def moment(self, step: int, lane: int) -> Moment:
        words = self.before[step, :, lane].view(np.int32)
        played = self.before[step - words[STEP] : step + 1, :, lane][:, self.control_rows]
        return Moment(int(words[SEED]), played, self.before[step, :, lane], self.after[step, :, lane])

    def seen(self, game: RealTimeGame, seat: int) -> np.ndarray:
        """Return all that a seat has seen. Shape (cases, observations)."""
        rows = self.seen_rows[seat, : len(game.observations[seat])]
        return self.before[:, rows].swapaxes(1, 2).reshape(-1, len(rows))


class Replayer(Protocol):
    """Plays again in Python, where a fault has a line. It raises Broken for an error."""

    def explain_start(self, seed: int) -> None: ...

    def explain_step(self, moments: list[Moment]) -> None:
        """The engine has failed in one of these, most likely in the first."""


class Sampler:
    def __init__(self, backend: Backend, replayer: Replayer, rng: Rng):
        self._backend, self._replayer, self._rng, layout = backend, replayer, rng, backend.layout
        self._rows = aligned_rows(layout.rows)
        self._words, self._group = self._rows.view(np.int32), (self._rows.ctypes.data, backend.rules)
        self._controls = np.add.outer([0, layout.side], np.arange(CONTROLS, layout.observations))
        self._habits = np.zeros((2, 2, LANES))  # for each seat, the chance of a change; then that of a press
        self._heads = [
            (seat, head) for head in backend.game.encoding.heads for seat in (0, 1) if head.seat in (None, seat)
        ]

    def play(self) -> Sample:
        backend, layout = self._backend, self._backend.layout
        most = min(MAX_STEPS, MAX_WORDS // self._rows.size, MAX_PYTHON_STEPS if backend.holds_gil else MAX_STEPS)
        before, after = np.zeros((2, max(_FEWEST_STEPS, most), *self._rows.shape), np.float32)
        seen_rows = np.add.outer([0, layout.side], np.arange(layout.observations, layout.side))
        sample, began = Sample(before, after, seen_rows, self._controls), time.process_time()
        for lane in range(LANES):
            self._begin(lane)
        for step in range(len(before)):
            self._press()
            before[step] = self._rows
            if (status := backend.advance(*self._group, 0)) < 0:
                self._fail(sample, step, RAISED - status)
            after[step] = self._rows
            for lane in np.flatnonzero(self._words[layout.outcome]).tolist() if status else ():
                if backend.settle(*self._group, lane) < 0:
                    self._fail(sample, step, lane)
                self._begin(lane)
            if backend.holds_gil and step >= _FEWEST_STEPS and time.process_time() - began > PYTHON_SECONDS:
                break
        return sample._replace(before=before[: step + 1], after=after[: step + 1])

    def _fail(self, sample: Sample, step: int, lane: int) -> NoReturn:
        self._replayer.explain_step([sample.moment(step, (lane + later) % LANES) for later in range(LANES)])
        raise self._backend.failure(self._rows, lane)

    def _begin(self, lane: int) -> None:
        seed = int(self._rng.seeds(1)[0])
        self._words[SEED, lane] = seed = ~seed if self._backend.game.contract.practice and lane % 2 else seed
        if self._backend.begin(*self._group, lane) < 0:
            self._replayer.explain_start(seed)
            raise self._backend.failure(self._rows, lane)
        kinds = self._rng.below(len(_CHANGES), 2, 2)
        self._habits[:, :, lane] = _CHANGES[kinds[0]], _PRESSING[kinds[1]]

    def _press(self) -> None:
        """No control is favoured over another, so that the play looks the same in a true mirror."""
        draws, layout = self._rng.uniform(2, 2 + self._controls.shape[1], LANES), self._backend.layout
        changes = (draws[:, -1] < self._habits[0]) | (self._words[STEP] == 0) | self._backend.game.has_mask
        for seat, head in self._heads if changes.any() else ():
            draw, pressing = draws[seat, head.control], self._habits[1, seat]
            if head.legal is not None:
                flags = self._rows[seat * layout.side + layout.observations + head.legal :][: head.size] != 0
                value = (flags * (1 + self._rng.uniform(head.size, LANES))).argmax(axis=0)
            elif head.kind is Kind.CHOICE:
                value = np.floor(draw * head.size)
            else:
                value = draw < pressing if head.kind is Kind.BUTTON else np.clip(6 * pressing * (draw - 0.5), -1, 1)
            np.copyto(self._rows[self._controls[seat, head.control]], value, "unsafe", changes[seat])
