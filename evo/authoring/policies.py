"""Any player as a plain callable, for environments that evoduel does not run."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from evo.arena.bots import global_chance_kept
from evo.arena.layout import BUTTONS, MEMORY, SEAT, SEED, STEP, layout_of
from evo.arena.roster import controller_of
from evo.boards.thinker import Thinker
from evo.lineup.entrants import GameLike, lineup, single
from evo.native.compiling import aligned_rows
from evo.players import Player
from sims.board import BoardGame
from sims.boardmatch import BoardMatch
from sims.errors import UserError
from sims.game import RealTimeGame
from sims.scalars import to_int


class Policy:
    """Call it with each step's observation, and it returns the buttons that the player presses in the arena."""

    def __init__(self, player: Player, game: RealTimeGame):
        self.game, self._player = game, player
        self._controller = controller_of(player, game)
        self._side, self._scratch = aligned_rows(layout_of(game).side), aligned_rows(self._controller.scratch_rows)
        self._addresses = self._side.ctypes.data, self._scratch.ctypes.data
        self._chance: Any = random.getstate(), np.random.get_state()
        self._words = self._side.view(np.int32)
        self._buttons = self._side[BUTTONS : BUTTONS + game.outputs, 0]
        self._seen = self._side[BUTTONS + game.outputs :].T

    def reset(self, seed: int = 0, seat: int = 0) -> None:
        """Begin a match: forget `memory` and delayed observations, and draw `noise` from this seed and seat."""
        self._words[SEED], self._words[STEP], self._words[SEAT] = to_int(seed), 0, seat
        self._words[MEMORY:BUTTONS] = 0

    def __call__(self, observation: Sequence[float]) -> tuple[bool, ...]:
        if len(observation) != self.game.inputs:
            raise UserError(
                f"An observation of {self.game.name} has {self.game.inputs} numbers, not {len(observation)}."
            )
        self._seen[:] = observation
        if self._ask_in_python() if self._controller.plain else self._controller(*self._addresses):
            if self._controller.plain:
                raise self._controller.plain.error
            # Compiled code has no traceback, so ask the same bot in Python.
            self._controller = controller_of(self._player, self.game, plain=True)
            return self(observation)
        self._words[STEP] += 1
        return tuple((self._buttons > 0.5).tolist())

    def _ask_in_python(self) -> int:
        """The bot has global random generators of its own, so that the caller's are left as they were."""
        with global_chance_kept():
            random.setstate(self._chance[0])
            np.random.set_state(self._chance[1])
            failed = self._controller(*self._addresses)
            self._chance = random.getstate(), np.random.get_state()
        return failed


class BoardPolicy:
    """Call it with a `BoardMatch`, and it returns the move that the player makes there in the arena."""

    def __init__(self, player: Player, game: BoardGame):
        self.game, self._thinker = game, Thinker(player, game)

    def __call__(self, match: BoardMatch) -> int:
        return self._thinker.choose(match)


def policy(player: Any, *, game: GameLike = None, rules: Mapping[str, Any] | None = None) -> Policy | BoardPolicy:
    """A player as a function from what it sees to what it does. In real time, call its `reset` before each match."""
    chosen, (entrant,) = lineup([single(player)], game, rules)
    if isinstance(chosen, RealTimeGame):
        return Policy(entrant.player, chosen)
    return BoardPolicy(entrant.player, cast(BoardGame, chosen))
