"""The engine for real-time games: lays out a batch for the scheduler, and explains what went wrong."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from evo.engine import scheduler as words
from evo.engine.backends.choice import backend_of
from evo.engine.layout import HOLDING
from evo.engine.lineup import Lineup, lineup_of, nearest_cache_bytes
from evo.engine.results import Results
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES, ROW
from evo.players import Player
from evo.threads import UNPAUSED, Threads
from sims.errors import UserError
from sims.game import RealTimeGame
from sims.python_match import endless
from sims.user_code import watched

_GROUPS = 4  # for each thread, unless lanes carry parameters: one group then fills the nearest cache
_LONG_PAIRING = 256  # matches; lanes are full enough here without carrying parameters
_TINY_PAIRING = 4  # here they are so empty that carrying pays even when it overflows the nearest cache


class RealTimeEngine:
    def __init__(self, game: RealTimeGame, threads: Threads):
        self.game, self.threads = game, threads
        self._backend = backend = backend_of(game)
        self._layout, self.in_python = backend.layout, backend.in_python
        self._first_words = (
            backend.begin.address, backend.advance.address, backend.settle.address, backend.rules,
            self._layout.side * ROW, self._layout.outcome, self._layout.points,
        )  # fmt: skip
        self._cache_rows = nearest_cache_bytes() // ROW
        self._memory = aligned_rows(0)

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """`seeds` is int32, (opponents, pairs). `done` hears now and then how many matches have ended."""
        mine, theirs = self._lineups(players, opponents, 2 * seeds.shape[1])
        if 0 < len(theirs.plain) < len(opponents):
            return self._play_apart(players, opponents, seeds, done)
        planes, failure = self._run(mine, theirs, seeds, done)
        if failure:
            match, side = failure
            player, opponent, pair, _ = map(int, np.unravel_index(match, planes.shape[1:]))
            self._explain((players[player], opponents[opponent]), side, int(seeds[opponent, pair]))
        rewards = planes[words.REWARD if self.game.reward else words.SCORE]
        return Results(planes[words.SCORE], planes[words.STEPS].astype(np.int32), planes[words.MARGIN], rewards)

    def _play_apart(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """A bot in plain Python plays on one thread, which must not hold up the compiled opponents."""
        parts: list[Results] = []
        per_opponent = 2 * len(players) * seeds.shape[1]
        for opponent, starts in zip(opponents, seeds, strict=True):
            parts.append(self.play(players, [opponent], starts[None], lambda n: done(n + len(parts) * per_opponent)))
        return Results(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))

    def _lineups(self, players: Sequence[Player], opponents: Sequence[Player], matches: int) -> tuple[Lineup, Lineup]:
        """In short pairings, lanes carry the networks of the longer side, if there is room."""
        room = self._cache_rows - self._layout.rows
        room = 0 if matches >= _LONG_PAIRING else 4 * room if matches <= _TINY_PAIRING else room
        swap = len(opponents) > len(players)
        longer, shorter = (opponents, players) if swap else (players, opponents)
        first = lineup_of(longer, self.game, room if len(longer) > 1 else 0)
        second = lineup_of(shorter, self.game)
        return (second, first) if swap else (first, second)

    def _run(
        self, mine: Lineup, theirs: Lineup, seeds: np.ndarray, done: Callable[[int], None]
    ) -> tuple[np.ndarray, tuple[int, int] | None]:
        """Return the planes of results, and the match and the side in which a compiled bot raised, if one did."""
        planes = np.zeros((words.PLANES, len(mine.table), *seeds.shape, 2), np.float32)
        plain = mine.plain + theirs.plain
        ends = [self._layout.rows]
        for rows in (mine.scratch_rows, theirs.scratch_rows, mine.carried_rows, theirs.carried_rows):
            ends.append(ends[-1] + rows)
        *starts, rows = ends
        carrying = mine.carried_rows or theirs.carried_rows
        alone = not all(each.bot.is_stateless for each in plain)
        threads, groups, job_size = (1, 1, 1) if alone else self._division(planes[0].size, seeds.shape[1], carrying)
        threads = 1 if plain or self.in_python else threads
        plan = job_size, 1 if alone else LANES, len(mine.table) >= len(theirs.table), rows * ROW
        offsets = [start * ROW for start in starts]
        setup = np.array([(*self._first_words, *plan, offsets[:2], offsets[2:])], words.SETUP)
        shared = np.zeros(words.SHARED_WORDS, np.int64)
        # A record more than each thread needs keeps the threads off each other's cache lines.
        books = np.zeros((threads, groups + 1), words.GROUP)
        if len(self._memory) < threads * groups * rows:
            self._memory = aligned_rows(threads * groups * rows)
        # The last batch's groups may have had another size, and nothing but a handicap writes these rows.
        self._memory[: threads * groups * rows].reshape(-1, rows, LANES)[:, [HOLDING, self._layout.side + HOLDING]] = 0
        batch = setup, shared.ctypes.data, mine.table, theirs.table, seeds, planes.reshape(words.PLANES, -1)
        play, memory, failures = words.scheduler(), self._memory.ctypes.data, []

        def stop() -> None:
            shared[words.STOP] = 1

        def work(thread: int, steps: int) -> bool:
            ending = play(*batch, books[thread, :groups], memory + thread * groups * rows * ROW, steps)
            if ending[0] > words.PAUSED:
                failures.append((thread, *ending))
                stop()
            return bool(ending[0] == words.PAUSED)

        def waiting() -> None:
            done(int(books["done"].sum()))

        if plain or self.in_python:
            # A thread that hangs is left behind, so it takes along all the memory that it may yet touch.
            owned, self._memory = (self._memory, mine, theirs), aligned_rows(0)
            watched(lambda: (work(0, UNPAUSED), owned), waiting)
            self._memory = owned[0]
        else:
            self.threads.share(work, threads, stop, waiting)
        for bot in plain:
            if bot.error:
                raise bot.error
        if not failures:
            return planes, None
        thread, status, group, lane, side = failures[0]
        match = max(match := int(books["matches"][thread, group, lane]), ~match)
        if status == words.GAME_RAISED:
            raise self._backend.failure(self._memory[(thread * groups + group) * rows :], lane)
        if status == words.ENDLESS:
            raise endless(self.game, int(seeds.flat[match // 2 % seeds.size]), self._backend.max_steps)
        return planes, (match, side)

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

    def _explain(self, pairing: tuple[Player, Player], side: int, seed: int) -> NoReturn:
        """Compiled code has no traceback, so the failed pair is played again with that bot in Python."""
        lineups = [lineup_of([pairing[i]], self.game, plain=i == side) for i in range(2)]
        self._run(lineups[0], lineups[1], np.array([[seed]], np.int32), lambda _: None)
        bot = lineups[side].plain[0].bot
        raise UserError("{}, line {}: the bot raised an error when computing in float32.".format(*bot.place))
