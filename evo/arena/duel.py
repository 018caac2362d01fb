"""One real-time match, stepped from Python through the arena's own routines."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evo.arena.bots import global_chance_kept
from evo.arena.layout import BUTTONS, SEED, layout_of
from evo.arena.physics import physics_of
from evo.arena.roster import controller_of
from evo.native.compiling import aligned_rows
from evo.native.lanes import LANES, ROW
from evo.players import Player
from sims import records
from sims.errors import UserError
from sims.game import MAX_MATCH_STEPS, PLAYING, RealTimeGame
from sims.scalars import to_int


class Moment(NamedTuple):
    """One step of a match. Each pair is (first player's, second player's)."""

    state: Any  # before the step
    seen: tuple[Any, Any]  # the observations that the players acted on, which a `delay` makes old
    buttons: tuple[Any, Any]


class Duel:
    """The match that the arena plays for this seed with `first` in seat 0. A player of None presses nothing."""

    def __init__(self, game: RealTimeGame, first: Player | None, second: Player | None, seed: int):
        self.game, self.players, self.seed = game, (first, second), to_int(seed)
        self.steps = 0
        self.outcome = PLAYING
        self._layout, self._physics = layout_of(game), physics_of(game)
        self._rules = records.to_words(records.narrowed(game.rules))
        self._controllers = [None if player is None else controller_of(player, game) for player in self.players]
        self._scratch = [aligned_rows(controller.scratch_rows if controller else 0) for controller in self._controllers]
        self._chance: Any = None
        self._rows = aligned_rows(self._layout.rows)
        # Every lane plays the same match, so none holds a state that could not occur.
        self._rows.view(np.int32)[SEED] = self.seed
        for lane in range(LANES):
            self._run(self._physics.begin, lane)

    @property
    def state(self) -> Any:
        return records.from_words(self.game.state, self._rows.view(np.int32)[self._layout.state :, 0].copy())

    @property
    def margin(self) -> float:
        """The first player's lead in points."""
        self._run(self._physics.settle)
        return float(self._rows[self._layout.points, 0])

    def observe(self, seat: int) -> Any:
        first = seat * self._layout.side + self._layout.observations
        return records.build(self.game.observation, iter(self._rows[first : first + self.game.inputs, 0]))

    def step(self, first: Sequence[Any] | None = None, second: Sequence[Any] | None = None) -> Moment:
        """Play one step. Buttons given here take the place of that player's."""
        if self.outcome != PLAYING or self.steps >= MAX_MATCH_STEPS:
            raise UserError("The match is over." if self.outcome else f"No end after {MAX_MATCH_STEPS:,} steps.")
        state, pressed = self.state, []
        for seat, given in enumerate((first, second)):
            start = seat * self._layout.side + BUTTONS
            buttons = self._rows[start : start + self.game.outputs]
            buttons[:] = 0
            self._decide(seat)
            if given is not None:
                if len(given) != self.game.outputs:
                    raise UserError(f"Give a value for each button: {', '.join(self.game.buttons._fields)}.")
                buttons[:] = np.array([bool(button) for button in given])[:, None]
            pressed.append(self.game.buttons(*(buttons[:, 0] > 0.5).tolist()))
        moment = Moment(state, (self.observe(0), self.observe(1)), (pressed[0], pressed[1]))
        self._run(self._physics.advance)
        self.steps += 1
        self.outcome = int(self._rows.view(np.int32)[self._layout.outcome, 0])
        return moment

    def trace(self) -> list[Moment]:
        """Play to the end."""
        moments = []
        while self.outcome == PLAYING:
            moments.append(self.step())
        return moments

    def _run(self, routine: Any, lane: int = 0) -> None:
        if routine(self._rows.ctypes.data, self._rules.ctypes.data, lane) < 0:
            raise UserError(f"The game {self.game.name} raised an error. `evoduel check` on its file shows where.")

    def _decide(self, seat: int) -> None:
        controller = self._controllers[seat]
        if controller is None:
            return
        arguments = self._rows.ctypes.data + seat * self._layout.side * ROW, self._scratch[seat].ctypes.data
        if controller.plain:
            with global_chance_kept():
                if self._chance:
                    random.setstate(self._chance[0])
                    np.random.set_state(self._chance[1])
                failed = controller(*arguments)
                self._chance = random.getstate(), np.random.get_state()
            if failed:
                raise controller.plain.error
        elif controller(*arguments):
            # Compiled code has no traceback, so ask the same bot in Python.
            self._controllers[seat] = controller_of(self.players[seat], self.game, plain=True)
            self._decide(seat)
