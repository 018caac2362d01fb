"""Any player as a plain callable, for environments that evoduel does not run."""

import copy

import numpy as np

from evo.engine.batch import Agent
from evo.engine.controllers.in_python import Snapshot
from evo.engine.layout import CONTROLS, MEMORY, SEAT, SEED, SKIPPED, STEP, layout_of
from evo.engine.movers import Mover
from evo.jit.compiling import aligned_rows
from evo.loading.players import GameLike, PlayerLike, Rules, load_players, single
from evo.players import Player
from sims.board import BoardGame
from sims.boardmatch import BoardMatch
from sims.controls import Control, Value
from sims.errors import UserError
from sims.float32.scalars import to_int
from sims.game import Game


class Policy:
    """Call it with each step's observation, and it returns the buttons that the player presses in the arena."""

    def __init__(self, player: Player, game: Game):
        self.game, self._agent, self._layout = game, Agent(player, game), layout_of(game)
        self._side = aligned_rows(self._layout.side)
        self._words = self._side.view(np.int32)
        self._words[SKIPPED, 1:] = 1

    def reset(self, seed: int = 0, seat: int = 0) -> None:
        """Begin a match: forget `memory` and delayed observations, and draw `noise` from this seed and seat."""
        if seat not in (0, 1):
            raise UserError(f"seat must be 0 or 1, not {seat!r}.")
        self._words[SEED], self._words[STEP], self._words[SEAT] = to_int(seed), 0, seat
        self._words[MEMORY:CONTROLS] = 0

    def __call__(self, observation: object) -> tuple[Value, ...]:
        seat, first = int(self._words[SEAT, 0]), self._layout.observations
        seen, controls, numbers = (
            self.game.observations[seat],
            self.game.controls[seat],
            self.game.observations[seat].numbers(observation),
        )
        if len(numbers) != len(seen):
            raise UserError(f"An observation of {self.game.name} has {len(seen)} numbers, not {len(numbers)}.")
        self._side[first : first + len(seen)].T[:] = numbers
        self._agent.decide(self._side.ctypes.data)
        self._words[STEP] += 1
        return tuple(map(Control.value, controls.fields, self._side[CONTROLS:first, 0].tolist()))

    def unshared(self) -> "Policy":
        """Return a copy, for an environment to keep its own match in."""
        return copy.copy(self)

    def __reduce__(self) -> tuple[object, ...]:
        """Machine code is made anew, as its addresses mean nothing in a copy."""
        plain = self._agent.controller.plain
        state = self._side, self._agent.scratch, plain.snapshot(self._side.ctypes.data) if plain else {}
        return Policy, (self._agent.player, self.game), state

    def __setstate__(self, state: tuple[np.ndarray, np.ndarray, Snapshot]) -> None:
        self._side[:], self._agent.scratch[:], snapshot = state
        if plain := self._agent.controller.plain:
            plain.restore(self._side.ctypes.data, snapshot)


class BoardPolicy:
    """Call it with a `BoardMatch`, and it returns the move that the player makes there in the arena."""

    def __init__(self, player: Player, game: BoardGame):
        self.game, self._mover = game, Mover(player, game)

    def __call__(self, match: BoardMatch) -> int:
        return self._mover.choose(match)


def policy(
    player: PlayerLike, *, game: GameLike = None, rules: Rules = None, engine: str | None = None
) -> Policy | BoardPolicy:
    """Return a player as a function from what it sees to what it does. Call a Policy's `reset` before each match."""
    chosen, (named,) = load_players([single(player)], game, rules, engine=engine)
    return BoardPolicy(named.player, chosen) if isinstance(chosen, BoardGame) else Policy(named.player, chosen)
