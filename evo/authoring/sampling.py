"""Random play of a real-time game in the arena's own routines, with every step kept."""

import functools
from typing import Any, NamedTuple

import numpy as np

from evo.authoring.findings import Broken, Referee, place_of
from evo.engine.realtime.compiled_physics import CompiledPhysics
from evo.engine.realtime.layout import CONTROLS, SEED, layout_of
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES
from evo.rng import Rng
from sims.compiler import records
from sims.game import DRAW, PLAYING, RealTimeGame
from sims.match import in_float32
from sims.python_match import opening

MAX_STEPS, MAX_WORDS = 6000, 2**23
_CHANGES = np.array([0.0, 0.02, 0.1, 0.5])  # how often a player presses anew; each match draws one for each player
_PRESSING = np.array([0.0, 0.25, 0.5, 0.5])
_COMPARED_STEPS = 150


class Sample(NamedTuple):
    """A lane plays one match after another."""

    seen: np.ndarray  # (steps, seats, observations, lanes)
    pressed: np.ndarray  # (steps, seats, buttons, lanes)
    seen_next: np.ndarray  # after the step


class Sampler:
    """Whatever looks wrong in machine code is played again in Python, where it has a line."""

    def __init__(self, game: RealTimeGame, seed: int):
        self.game, self._rng = game, Rng(seed, "check")
        self._referee = Referee(game, records.narrowed(game.rules), in_float32)
        self._layout, self._rules = layout_of(game, records.size(game.state)), records.to_words(self._referee.rules)
        self._rows = aligned_rows(self._layout.rows)
        self._words, self._group = self._rows.view(np.int32), (self._rows.ctypes.data, self._rules.ctypes.data)
        self._buttons = np.add.outer([0, self._layout.side], CONTROLS + np.arange(game.outputs))
        self._seen = np.add.outer([0, self._layout.side], self._layout.observations + np.arange(game.inputs))
        self._habits = np.zeros((2, 2, 1, LANES))  # chances of a change, and of a press

    @functools.cached_property
    def _physics(self) -> CompiledPhysics:
        return CompiledPhysics(self.game)

    def rehearse(self) -> None:
        """One step in Python alone, whose errors are clearer than the compiler's."""
        nothing = records.blank(self.game.buttons)
        for seed in (0, ~0):
            self._judge(self._step_in_python(self._start_in_python(seed), nothing, nothing), final=False)

    def play(self) -> Sample:
        advance, steps = self._physics.advance, max(50, min(MAX_STEPS, MAX_WORDS // self._rows.size))
        before, after = np.zeros((2, steps, *self._rows.shape), np.float32)
        for lane in range(LANES):
            self._begin(lane)
        for step in range(steps):
            draws = self._rng.uniform(2, *self._buttons.shape, LANES)
            self._rows[self._buttons] = np.where(
                draws[0, :, :1] < self._habits[0], draws[1] < self._habits[1], self._rows[self._buttons]
            )
            before[step] = self._rows
            status = advance(*self._group, 0)
            after[step] = self._rows
            if status < 0:
                self._replay(before[step, :, -1 - status], None)
            for lane in np.flatnonzero(self._words[self._layout.outcome]).tolist() if status else ():
                if self._physics.settle(*self._group, lane) < 0:
                    self._replay(before[step, :, lane], None)
                after[step, :, lane] = self._rows[:, lane]
                self._begin(lane)
        for step, lane in self._worth_a_look(after):
            self._replay(before[step, :, lane], after[step, :, lane])
        return Sample(before[:, self._seen], before[:, self._buttons], after[:, self._seen])

    def _begin(self, lane: int) -> None:
        seed = int(self._rng.seeds(1)[0])
        self._words[SEED, lane] = seed = ~seed if self.game.practice and lane % 2 else seed
        if self._physics.begin(*self._group, lane) < 0 or not np.isfinite(self._floats(self._rows[:, lane])).all():
            self._start_in_python(seed)
            raise self._disagreement(opening(self.game, seed)[0])
        kinds = self._rng.below(len(_CHANGES), 2, 2)
        self._habits[:, :, 0, lane] = _CHANGES[kinds[0]], _PRESSING[kinds[1]]
        self._rows[self._buttons, lane] = self._rng.uniform(*self._buttons.shape) < self._habits[1, :, :, lane]

    def _floats(self, rows: np.ndarray) -> np.ndarray:
        """The rows that hold floats, from an array whose first axis is the rows."""
        leaves = records.flatten(records.blank(self.game.state)).values()
        state = self._layout.state + np.flatnonzero([type(leaf) is not int for leaf in leaves])
        return rows[[*self._seen.ravel(), self._layout.points, self._layout.points + 1, *state]]

    def _worth_a_look(self, after: np.ndarray) -> list[Any]:
        """The first step with a number that cannot be, some last steps of matches, and some at random."""
        outcomes = after.view(np.int32)[:, self._layout.outcome]
        wrong = ~np.isfinite(self._floats(after.swapaxes(0, 1))).all(axis=0) | (outcomes < PLAYING) | (outcomes > DRAW)
        anywhere = zip(*(self._rng.below(size, _COMPARED_STEPS) for size in outcomes.shape), strict=True)
        return [*np.argwhere(wrong)[:1], *np.argwhere(outcomes)[: _COMPARED_STEPS // 5], *anywhere]

    def _start_in_python(self, seed: int) -> Any:
        role, seed = opening(self.game, seed)
        self._referee.when = f"at the start with seed {seed}"
        return self._observed(self._referee.ask(role, self.game.state, seed))

    def _step_in_python(self, state: Any, first: Any, second: Any) -> Any:
        return self._observed(self._referee.ask("step", self.game.state, state, first, second))

    def _observed(self, state: Any) -> Any:
        for seat in range(2):
            self._referee.ask("observe", self.game.observation, state, seat)
        return state

    def _judge(self, state: Any, final: bool = True) -> int:
        outcome = int(self._referee.ask("outcome", int, state))
        for role, arguments in (("margin", ()), ("reward", (0,)), ("reward", (1,))):
            if final and outcome != PLAYING and getattr(self.game, role):
                self._referee.ask(role, float, state, *arguments)
        return outcome

    def _replay(self, before: np.ndarray, after: np.ndarray | None) -> None:
        """One lane's step in Python. It must end as the machine's did, which is None if that raised."""
        state = records.from_words(self.game.state, before.view(np.int32)[self._layout.state :].copy())
        self._referee.when = f"in random play from seed {before.view(np.int32)[SEED]}"
        buttons = (records.build(self.game.buttons, iter(side)) for side in before[self._buttons])
        state = self._step_in_python(state, *buttons)
        outcome = self._judge(state)
        if after is None or outcome != after.view(np.int32)[self._layout.outcome]:
            raise self._disagreement("step")
        if state != records.from_words(self.game.state, after.view(np.int32)[self._layout.state :].copy()):
            raise self._disagreement("step")

    def _disagreement(self, role: str) -> Broken:
        return Broken(
            "determinism",
            place_of(getattr(self.game, role)),
            f"`{role}` is not deterministic: compiled, it gives another result than in Python ({self._referee.when}). "
            "Look for a name that holds a large int on one path and a float on another.",
        )
