"""Random play of any game on its fastest back end, with every step kept. An error is traced to its line."""

import functools
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evo.authoring.findings import Broken, SourceLine, finding_from_error, first_line_making, last_line
from evo.engine.batch import Batch
from evo.jit.lanes import LANES
from evo.rng import Rng
from sims.controls import Kind
from sims.errors import UserError
from sims.game import Game
from sims.python_match import PythonMatch
from sims.random_matches import points
from sims.user_code import Hung, guard

MAX_STEPS, MAX_NUMBERS = 6000, 2**23  # in each lane; in all
MAX_PYTHON_STEPS, SECONDS = 1500, 2.0
_FEWEST_STEPS = 50
_CHANGES = np.array([0.0, 0.02, 0.1, 0.5])  # how often a player presses anew; each match draws one for each player
_PRESSING = np.array([0.0, 0.25, 0.5, 0.5])


class Sample(NamedTuple):
    """Each of LANES lanes plays one match after another. Shapes: (steps, seats, lanes, numbers)."""

    before: np.ndarray  # the observations
    pressed: np.ndarray
    after: np.ndarray


class Sampler:
    def __init__(self, game: Game, rng: Rng):
        self.game, self._rng, self._batch = game, rng, Batch(game, LANES)
        self._seeds, self._first_steps = np.zeros((2, LANES), np.int32)  # of the match that each lane has now
        self._habits = np.zeros((2, 2, LANES))  # for each seat, the chance of a change; then that of a press
        self._heads = [(seat, head) for head in game.encoding.heads for seat in (0, 1) if head.seat in (None, seat)]

    def play(self) -> Sample:
        """Raises Broken at an error of the game's."""
        game, batch, outcomes = self.game, self._batch, np.ones(LANES, np.int32)
        seen, controls = max(map(len, game.observations)), max(map(len, game.controls))
        most = min(MAX_PYTHON_STEPS if batch.backend.holds_gil else MAX_STEPS, MAX_NUMBERS // (2 * LANES * seen))
        steps = max(_FEWEST_STEPS, most)
        sample = Sample(*(np.zeros((steps, 2, LANES, width), np.float32) for width in (seen, controls, seen)))
        deadline = time.process_time() + SECONDS
        for step in range(steps):
            try:
                self._begin(outcomes != 0, step)
                self._observe(sample.before[step])
                self._press(sample, step)
                batch.step(outcomes)
            except UserError as error:
                raise self._traced(error, sample, step) from error
            self._observe(sample.after[step])
            if step >= _FEWEST_STEPS and time.process_time() > deadline:
                break
        return Sample(*(part[: step + 1] for part in sample))

    def _begin(self, where: np.ndarray, step: int) -> None:
        if where.any():
            seeds = self._rng.seeds(LANES)
            seeds[1::2] = ~seeds[1::2] if self.game.contract.practice else seeds[1::2]
            kinds = self._rng.below(len(_CHANGES), 2, 2, LANES)
            self._habits[..., where] = np.stack([_CHANGES[kinds[0]], _PRESSING[kinds[1]]])[..., where]
            self._seeds[where], self._first_steps[where] = seeds[where], step
            self._batch.reset(self._seeds, where=where)

    def _observe(self, out: np.ndarray) -> None:
        for seat, observation in enumerate(self.game.observations):
            self._batch.observe(seat, out[seat, :, : len(observation)])

    def _press(self, sample: Sample, step: int) -> None:
        """No control is favoured over another, so that the play looks the same in a true mirror."""
        pressed, draws = sample.pressed[step], self._rng.uniform(2, 1 + sample.pressed.shape[-1], LANES)
        pressed[:] = sample.pressed[step - 1]
        changes = (draws[:, -1] < self._habits[0]) | (self._first_steps == step) | self.game.has_mask
        for seat, head in self._heads:
            draw, pressing = draws[seat, head.control], self._habits[1, seat]
            flags = np.ones((LANES, head.size), bool)
            if head.legal is not None:
                flags = sample.before[step, seat, :, head.legal : head.legal + head.size] != 0
            if head.kind is Kind.CHOICE:
                value = (flags * (1 + self._rng.uniform(LANES, head.size))).argmax(axis=1)
            elif head.kind is Kind.BUTTON:
                value = (draw < pressing) & flags[:, 0]
            else:
                value = np.clip(6 * pressing * (draw - 0.5), -1, 1)
            np.copyto(pressed[seat, :, head.control], value, "unsafe", changes[seat])
        for seat in (0, 1):
            self._batch.act(seat, pressed[seat])

    def _traced(self, error: UserError, sample: Sample, step: int) -> Broken:
        """An exception has its line already. For a wrong value, the match's last step is traced in CPython."""
        found = finding_from_error(error, self.game)
        place = SourceLine(found.file, found.line)
        lanes = [lane for lane, seed in enumerate(self._seeds.tolist()) if f"seed {max(seed, ~seed)}," in found.message]
        if lanes and found.kind in ("nan", "contract") and not isinstance(error.__cause__, Hung):
            played = sample.pressed[self._first_steps[lanes[0]] : step + 1, :, lanes[0]].tolist()
            last_call = functools.partial(self._last_call, int(self._seeds[lanes[0]]), played)
            with guard():
                value = "nan" if "nan" in found.message.rpartition(" ")[2] else "inf"
                made = first_line_making(value, last_call()) if found.kind == "nan" else None
                place = made or last_line(last_call()) or place
        return Broken(found.kind, place, found.message)

    def _last_call(self, seed: int, played: list[list[list[float]]]) -> Callable[[], None]:
        """Play a match up to the call that failed, and return that call."""
        match = PythonMatch(self.game)
        try:
            match.begin(seed)
        except UserError:
            return functools.partial(match.begin, seed)
        for controls in played[:-1]:
            match.step(*controls)

        def finish() -> None:
            match.step(*played[-1])
            if match.outcome:
                points(match)

        return finish
