"""Many matches that the caller steps, through the arena's own routines."""

import numpy as np
from numpy.typing import ArrayLike

from evo.engine.backends.base import RAISED, MatchView
from evo.engine.backends.choice import backend_of
from evo.engine.controllers.choice import controller_of
from evo.engine.layout import CONTROLS, MEMORY, SEAT, SEED, SKIPPED, STEP, WAITING
from evo.jit.compiling import Callback, Routine, aligned_rows
from evo.jit.lanes import LANES, ROW
from evo.players import Player
from evo.players.bots import MEMORY_SIZE
from sims.contract import Seen
from sims.game import MAX_MATCH_STEPS, Game
from sims.python_match import endless


class Agent:
    """A player together with what it keeps between the steps of a group's matches."""

    def __init__(self, player: Player, game: Game, view: MatchView | None = None):
        self.player, self.game, self._view = player, game, view
        self.controller = controller_of(player, game, view)
        self.scratch = aligned_rows(self.controller.scratch_rows)
        self._scratch_address = self.scratch.ctypes.data

    def decide(self, side: int) -> None:
        """Fill in the controls of the side at this address."""
        if not self.controller(side, self._scratch_address):
            return
        if (bot := self.controller.plain) and bot.error:
            raise bot.error
        # Compiled code has no traceback, so ask the same bot in Python.
        self.controller = controller_of(self.player, self.game, self._view, plain=True)
        self.decide(side)


class Batch:
    """`size` matches, each with two sides. Every array has a row for each match, and belongs to the caller.

    Side 0 has the seat that `reset` gives it. A match that is over stays as it ended until it is reset.
    """

    def __init__(self, game: Game, size: int, players: tuple[Player | None, Player | None] = (None, None)):
        # One match gains little from being compiled, and in CPython its states are the game's own objects.
        self.game, self.size, self.backend = game, size, backend_of(game, players, compiled=size > 1)
        self._layout, groups = self.backend.layout, -(-size // LANES)
        self._rows = aligned_rows(groups * self._layout.rows).reshape(groups, -1, LANES)
        self._words = self._rows.view(np.int32)
        self._addresses = [rows.ctypes.data for rows in self._rows]
        self._agents = [
            [Agent(player, game, self.backend) for _ in range(groups)] if player else [] for player in players
        ]
        for mine, theirs in zip(*self._agents, strict=False):
            if theirs.controller.plain:
                theirs.controller.plain.keep_apart_from([mine.controller.plain])
        # A game need not cope with steps after its end, so in real time a finished lane repeats its first step.
        self._starts, self._ends = np.zeros_like(self._rows), np.zeros_like(self._rows)
        self._over = np.ones((groups, 1, LANES), bool)

    def reset(self, seeds: ArrayLike, seats: ArrayLike = 0, where: ArrayLike = True) -> None:
        """Begin a match in each place that `where` marks. `~seed`, which is negative, asks for a practice start."""
        wanted = np.zeros(self._over.size, bool)
        wanted[: self.size] = where
        seeds, seats = (np.resize(np.broadcast_to(given, self.size), len(wanted)) for given in (seeds, seats))
        unused = self._over.ravel() & ~self._starts.view(np.int32)[:, SKIPPED].ravel().astype(bool)
        for match in np.flatnonzero(wanted | unused).tolist():
            group, lane = divmod(match, LANES)
            self._words[group, [SEED, SEAT, SKIPPED], lane] = seeds[match], seats[match], not wanted[match]
            self._run(self.backend.begin, group, lane)
            self._starts[group, :, lane] = self._rows[group, :, lane]
            self._starts.view(np.int32)[group, [SKIPPED, self._layout.side + SKIPPED], lane] = 1
            self._over[group, 0, lane] = not wanted[match]

    def observe(self, side: int, out: np.ndarray) -> None:
        """Write each match's observation, as numbers. After `decide`, it is the one that the player acted on."""
        first = side * self._layout.side + self._layout.observations
        out[:] = self._read(first, out.shape[1])

    def observed(self, side: int, match: int) -> Seen | None:
        """Return a match's observation as `observe` returned it, or None if the back end has only its numbers."""
        group, lane = divmod(match, LANES)
        return self.backend.observed(self._addresses[group] + side * self._layout.side * ROW, lane)

    def mover(self, match: int) -> int:
        """Return the side that is to move in an unfinished match of turns."""
        return int(self._read(WAITING, 1).view(np.int32)[match, 0] != 0)

    def act(self, side: int, controls: np.ndarray) -> None:
        """Set a side's controls for the next step, as numbers. Shape (size, controls)."""
        padded, first = np.zeros((self._over.size, controls.shape[1]), np.float32), side * self._layout.side + CONTROLS
        padded[: self.size] = controls
        self._rows[:, first : first + controls.shape[1]] = padded.reshape(len(self._rows), LANES, -1).swapaxes(1, 2)

    def decide(self, side: int, out: np.ndarray | None = None) -> None:
        """Let the side's player set its controls, and write them. A button is down above `THRESHOLD`."""
        first = side * self._layout.side + CONTROLS
        self._rows[:, first : first + self._layout.observations - CONTROLS] = 0
        for agent, address in zip(self._agents[side], self._addresses, strict=False):
            agent.decide(address + side * self._layout.side * ROW)
        if out is not None:
            out[:] = self._read(first, out.shape[1])

    def step(self, outcomes: np.ndarray) -> None:
        """Play one step of every match that is not over, and write each match's outcome."""
        for group in range(len(self._rows)):
            if self._run(self.backend.advance, group):
                ended = (self._words[group, self._layout.outcome] != 0) & ~self._over[group, 0]
                for lane in np.flatnonzero(ended).tolist():
                    self._run(self.backend.settle, group, lane)
                    self._ends[group, :, lane], self._over[group, 0, lane] = self._rows[group, :, lane], True
        if not self.game.takes_turns:
            self._rewind()
        outcomes[:] = self._read(self._layout.outcome, 1).view(np.int32)[:, 0]
        if self._words[:, STEP].max() > MAX_MATCH_STEPS:
            raise endless(self.game, int(self._words[:, SEED].flat[self._words[:, STEP].argmax()]), MAX_MATCH_STEPS)

    def points(self, match: int) -> tuple[float, float, float]:
        """Return side 0's lead in points, and the game's reward for each side."""
        group, lane = divmod(match, LANES)
        if not self._over[group, 0, lane]:
            self._run(self.backend.settle, group, lane)
        margin, first, second = self._read(self._layout.points, 3)[match].tolist()
        return margin, first, second

    def state(self, match: int) -> object:
        """Return a match's state, in the contract's type."""
        return self.backend.state(*self._place(match))

    def state_words(self, match: int) -> np.ndarray:
        return self.backend.state_words(*self._place(match))

    def _rewind(self) -> None:
        side, groups = self._layout.side, len(self._rows)
        for rows in (slice(0, MEMORY), slice(CONTROLS, side + MEMORY), slice(side + CONTROLS, None)):
            np.copyto(self._rows[:, rows], self._starts[:, rows], where=self._over)
        for first in (MEMORY, side + MEMORY):
            self._rows[:, first : first + MEMORY_SIZE].reshape(groups, LANES, MEMORY_SIZE)[self._over[:, 0]] = 0

    def _place(self, match: int) -> tuple[np.ndarray, int]:
        group, lane = divmod(match, LANES)
        kept_in_rows = self._over[group, 0, lane] and self.backend.name == "lanes" and not self.game.takes_turns
        return (self._ends if kept_in_rows else self._rows)[group], lane

    def _read(self, first: int, count: int) -> np.ndarray:
        rows = np.where(self._over, self._ends[:, first : first + count], self._rows[:, first : first + count])
        return rows.swapaxes(1, 2).reshape(-1, count)[: self.size]

    def _run(self, routine: Routine | Callback, group: int, lane: int = 0) -> int:
        status = routine(self._addresses[group], self.backend.rules, lane)
        if status < 0:
            raise self.backend.failure(self._rows[group], RAISED - status)
        return status
