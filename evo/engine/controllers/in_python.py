"""Controllers that run in Python, which the scheduler calls back."""

import contextlib
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from evo.engine.backends.base import MatchView
from evo.engine.layout import CONTROLS, MEMORY, SEED, SKIPPED, STEP, Layout, layout_of
from evo.jit.compiling import Callback, rows_at
from evo.players.bots import MEMORY_SIZE, Bot
from evo.players.variables import OwnVariables
from sims.contract import Seen
from sims.game import Game
from sims.generators import Generator, top_level_generators
from sims.global_random import Generators, OwnRandom


class Cancelled(KeyboardInterrupt):
    """A decision was given up, because of Ctrl-C or of an error elsewhere."""


class Kept(NamedTuple):
    """What a player keeps in Python for one match."""

    memory: list[float]
    generators: Generators
    delayed: list[Seen]


Snapshot = dict[int, Kept]  # by lane
_SHARED = contextlib.nullcontext()


class Lane(OwnRandom):
    """What a player keeps for one match, and views of that match's lane."""

    def __init__(self, layout: Layout, side: int, at: int, top_level: tuple[Generator, ...]):
        super().__init__(lambda: top_level)
        self.side, self.at, rows = side, at, rows_at(side, layout.position)
        self.memory = [0.0] * MEMORY_SIZE
        self.delayed: deque[Seen] = deque()  # the observations that a player with a `delay` has yet to see
        self.variables: OwnVariables | None = None
        self.words = rows.view(np.int32)[:MEMORY, at].data
        self.controls, self.seen = rows[CONTROLS : layout.observations, at], rows[layout.observations :, at].data

    @property
    def seed(self) -> int:
        return max(self.words[SEED], ~self.words[SEED])


class PythonController(ABC):
    """An exception cannot cross machine code, so it is left in `error` for the caller to raise."""

    holds_gil = True

    def __init__(self, game: Game, view: MatchView, bot: Bot | None = None):
        self.game, self.view, self._layout, self._bot = game, view, layout_of(game), bot
        self.one_at_a_time = bot is not None and not bot.is_stateless  # whether the arena must not interleave matches
        self._top_level = top_level_generators([bot.function]) if bot else ()
        self._copies_variables = False
        self.error: BaseException | None = None
        self.callback = Callback(self._call, self._failed)
        self._sides: dict[int, tuple[memoryview, dict[int, Lane]]] = {}  # by address: the SKIPPED row, and the lanes

    @abstractmethod
    def decide(self, side: int) -> None:
        """Fill in the controls of the side at this address."""

    def cancel(self) -> None:  # noqa: B027
        """From another thread: end a decision that is under way soon."""

    def while_waiting(self) -> None:  # noqa: B027
        """Called now and then from another thread, while no match has ended."""

    def snapshot(self, side: int) -> Snapshot:
        """Return what the player keeps in Python for the matches of the side at this address."""
        lanes = self._side(side)[1].items()
        return {at: Kept(list(lane.memory), lane.generators, list(lane.delayed)) for at, lane in lanes}

    def restore(self, side: int, snapshot: Snapshot) -> None:
        for at, kept in snapshot.items():
            lane = self._side(side)[1][at] = Lane(self._layout, side, at, self._top_level)
            lane.memory, lane.generators, lane.delayed = list(kept.memory), kept.generators, deque(kept.delayed)

    def lanes(self, side: int) -> list[tuple[Lane, bool]]:
        """Return each lane whose match counts, and whether the player is new to that match."""
        skipped, lanes = self._side(side)
        found = []
        for at, is_skipped in enumerate(skipped.tolist()):
            if not is_skipped:
                if is_new := at not in lanes:
                    lanes[at] = Lane(self._layout, side, at, self._top_level)
                found.append((lanes[at], is_new or lanes[at].words[STEP] == 0))
        self._copies_variables |= len(found) > 1 or len(self._sides) > 1
        return found

    def variables(self, lane: Lane) -> contextlib.AbstractContextManager[None]:
        """Return the context in which to call the bot. Matches side by side each get a copy of its variables."""
        if self._copies_variables and lane.variables is None and self._bot and self._bot.variables:
            lane.variables = OwnVariables(self._bot.variables)
        return lane.variables or _SHARED

    def keep_apart_from(self, others: Iterable["PythonController | None"]) -> None:
        """A bot from a file that meets itself must not share its variables with the other seat."""
        if self._bot and self._bot.source:
            self._copies_variables |= any(o and o._bot and o._bot.source is self._bot.source for o in others)

    def _side(self, side: int) -> tuple[memoryview, dict[int, Lane]]:
        if side not in self._sides:
            self._sides[side] = rows_at(side, MEMORY).view(np.int32)[SKIPPED].data, {}
        return self._sides[side]

    def _call(self, _: int, side: int, __: int) -> int:
        self.decide(side)
        return 0

    def _failed(self, error: BaseException) -> int:
        self.error = error
        return 1
