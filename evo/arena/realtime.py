"""The engine for real-time games: lays out a batch for the scheduler, and explains what went wrong."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from evo.arena import scheduler as words
from evo.arena.bots import global_chance_kept
from evo.arena.layout import layout_of
from evo.arena.physics import physics_of
from evo.arena.results import Results
from evo.arena.roster import Roster, nearest_cache_bytes, roster_of
from evo.arena.threads import UNPAUSED, Threads
from evo.native.compiling import aligned_rows
from evo.native.lanes import LANES, ROW
from evo.players import Player
from sims import records
from sims.errors import UserError
from sims.game import MAX_MATCH_STEPS, RealTimeGame

_GROUPS = 4  # for each thread, unless lanes carry parameters: one group then fills the nearest cache
_LONG_PAIRING = 256  # matches; lanes are full enough here without carrying parameters
_TINY_PAIRING = 4  # here they are so empty that carrying pays even when it overflows the nearest cache


class RealTimeEngine:
    def __init__(self, game: RealTimeGame, threads: Threads):
        self.game, self.threads = game, threads
        self._layout, self._physics = layout_of(game), physics_of(game)
        self._rules = records.to_words(records.narrowed(game.rules))
        self._first_words = (
            *(routine.address for routine in self._physics), self._rules.ctypes.data,
            self._layout.side * ROW, self._layout.outcome, self._layout.points,
        )  # fmt: skip
        self._cache_rows = nearest_cache_bytes() // ROW
        self._memory = aligned_rows(0)

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """`seeds` is int32, (opponents, pairs). `done` hears now and then how many matches have ended."""
        mine, theirs = self._rosters(players, opponents, 2 * seeds.shape[1])
        if 0 < len(theirs.plain) < len(opponents):
            return self._play_apart(players, opponents, seeds, done)
        planes, failure = self._run(mine, theirs, seeds, done)
        if failure:
            status, match, side = failure
            player, opponent, pair, _ = np.unravel_index(match, planes.shape[1:])
            self._explain(status, (players[player], opponents[opponent]), side, int(seeds[opponent, pair]))
        rewards = planes[words.REWARD if self.game.reward else words.SCORE]
        return Results(planes[words.SCORE], planes[words.STEPS].astype(np.int32), planes[words.MARGIN], rewards)

    def _play_apart(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """A bot in plain Python plays one match at a time, which must not hold up the compiled opponents."""
        parts: list[Results] = []
        per_opponent = 2 * len(players) * seeds.shape[1]
        for opponent, starts in zip(opponents, seeds, strict=True):
            parts.append(self.play(players, [opponent], starts[None], lambda n: done(n + len(parts) * per_opponent)))
        return Results(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))

    def _rosters(self, players: Sequence[Player], opponents: Sequence[Player], matches: int) -> tuple[Roster, Roster]:
        """In short pairings, lanes carry the networks of the longer side, if there is room."""
        room = self._cache_rows - self._layout.rows
        room = 0 if matches >= _LONG_PAIRING else 4 * room if matches <= _TINY_PAIRING else room
        swap = len(opponents) > len(players)
        longer, shorter = (opponents, players) if swap else (players, opponents)
        first = roster_of(longer, self.game, room if len(longer) > 1 else 0)
        second = roster_of(shorter, self.game)
        return (second, first) if swap else (first, second)

    def _run(self, mine: Roster, theirs: Roster, seeds: np.ndarray, done: Callable[..., None]) -> tuple[Any, Any]:
        """The planes of results, and how the batch failed if it did."""
        planes = np.zeros((words.PLANES, len(mine.table), *seeds.shape, 2), np.float32)
        plain = mine.plain + theirs.plain
        ends = [self._layout.rows]
        for rows in (mine.scratch_rows, theirs.scratch_rows, mine.carried_rows, theirs.carried_rows):
            ends.append(ends[-1] + rows)
        *starts, rows = ends
        carrying = mine.carried_rows or theirs.carried_rows
        threads, groups, job_size = (1, 1, 1) if plain else self._division(planes[0].size, seeds.shape[1], carrying)
        plan = job_size, 1 if plain else LANES, len(mine.table) >= len(theirs.table), rows * ROW
        setup = np.array([*self._first_words, *plan, *(start * ROW for start in starts)], np.int64)
        shared = np.zeros(words.SHARED_WORDS, np.int64)
        # A row more than each thread needs keeps the threads off each other's cache lines.
        desks = np.zeros((threads, groups + 1, words.DESK_WORDS), np.int64)
        if len(self._memory) < threads * groups * rows:
            self._memory = aligned_rows(threads * groups * rows)
        batch = setup, shared.ctypes.data, mine.table, theirs.table, seeds, planes.reshape(words.PLANES, -1)
        play, memory, failures = words.scheduler(), self._memory.ctypes.data, []

        def stop() -> None:
            shared[words.STOP] = 1

        def work(thread: int, steps: int) -> bool:
            ending = play(*batch, desks[thread, :groups], memory + thread * groups * rows * ROW, steps)
            if ending[0] > words.PAUSED:
                failures.append(ending)
                stop()
            return bool(ending[0] == words.PAUSED)

        def waiting() -> None:
            done(int(desks[..., words.DONE].sum()))

        if plain:
            with global_chance_kept():
                self.threads.run(lambda thread: work(thread, UNPAUSED), 1, stop, waiting)
        else:
            self.threads.share(work, threads, stop, waiting)
        for bot in plain:
            if bot.error:
                raise bot.error
        return planes, failures[0] if failures else None

    def _division(self, matches: int, pairs: int, carrying: int) -> tuple[int, int, int]:
        """Threads, groups a thread, and matches a job. Long jobs waste fewer lanes; many jobs end together."""
        if carrying:
            job_size, groups = min(2 * pairs, LANES), 1
            jobs = max(1, matches // LANES)
        else:
            share = matches // (self.threads.count * _GROUPS * 4) // LANES * LANES
            job_size, groups = min(2 * pairs, 2048, max(LANES, share)), _GROUPS
            jobs = matches // (2 * pairs) * -(-2 * pairs // job_size)
        threads = min(self.threads.count, jobs)
        return threads, min(groups, -(-jobs // threads)), job_size

    def _explain(self, status: int, pairing: tuple[Player, Player], side: int, seed: int) -> NoReturn:
        """Compiled code has no traceback, so the failed pair is played again with Python where the fault was."""
        if status == words.ENDLESS:
            raise UserError(
                f"A match of {self.game.name} did not end within {MAX_MATCH_STEPS:,} steps. "
                "Its `outcome` must return DRAW after some number of steps."
            )
        if status == words.GAME_RAISED:
            raise UserError(
                f"The game {self.game.name} raised an error in the match with seed {seed}. "
                "`evoduel check` on its file shows where."
            )
        rosters = [roster_of([pairing[i]], self.game, plain=i == side) for i in range(2)]
        self._run(rosters[0], rosters[1], np.array([[seed]], np.int32), lambda _: None)
        bot = rosters[side].plain[0].bot
        raise UserError("{}, line {}: the bot raised an error when computing in float32.".format(*bot.place))
