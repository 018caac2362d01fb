"""Playing in this process: lays out a batch for the scheduler, runs it on threads, and explains what went wrong."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn, Protocol, TypeVar

import numpy as np

from evo.engine import scheduler
from evo.engine.backends.base import Backend
from evo.engine.backends.choice import backend_of, serves
from evo.engine.backends.python import PythonBackend
from evo.engine.controllers.in_python import Cancelled
from evo.engine.layout import WAITING
from evo.engine.lineup import Lineup, lineup_of, nearest_cache_bytes
from evo.engine.results import Results
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES, ROW
from evo.nets.network import Offspring
from evo.players import Player
from evo.players.bots import Bot
from evo.players.handicap import unhandicapped
from evo.search.diagnosis import NotNative
from evo.threads import UNPAUSED, Threads
from sims.errors import UserError
from sims.game import Game
from sims.python_match import endless
from sims.user_code import watched

_GROUPS = 4  # for each thread, unless lanes carry parameters: one group then fills the nearest cache
_KEPT_BACKENDS = 8
_LONG_PAIRING = 256  # matches; lanes are full enough here without carrying parameters
_TINY_PAIRING = 4  # here they are so empty that carrying pays even when it overflows the nearest cache


Task = TypeVar("Task")
Result = TypeVar("Result")


class Engine(Protocol):
    """What an `Arena` hands its work to."""

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results: ...

    def map(self, function: Callable[[Game, Task], Result], tasks: Sequence[Task]) -> list[Result]: ...

    def close(self) -> None: ...


class LocalEngine:
    def __init__(self, game: Game, threads: Threads):
        self.game, self.threads, self._fastest = game, threads, backend_of(game)
        self._others: dict[tuple[Player, ...], Backend] = {}  # for players that the fastest cannot serve
        self._cache_rows = nearest_cache_bytes() // ROW
        self._memory = aligned_rows(0)

    @property
    def holds_gil(self) -> bool:
        return self._fastest.holds_gil

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """`seeds` is int32, (opponents, pairs). `done` hears now and then how many matches have ended."""
        try:
            return self._play(players, opponents, seeds, done)
        except NotNative:
            self._fastest = PythonBackend(replace(self.game, engine="python"))
            return self._play(players, opponents, seeds, done)

    def map(self, function: Callable[[Game, Task], Result], tasks: Sequence[Task]) -> list[Result]:
        return self.threads.map(lambda _, task: function(self.game, task), tasks, 1 if self.holds_gil else len(tasks))

    def close(self) -> None:
        """The threads are the caller's."""

    def _backend_for(self, players: Sequence[Player]) -> Backend:
        """A bot from another file is compiled together with the game, so it may need a back end of its own."""
        unserved = tuple(player for player in players if not serves(self._fastest, player))
        if unserved and unserved not in self._others:
            self._others = dict([*self._others.items()][-_KEPT_BACKENDS:]) | {unserved: backend_of(self.game, unserved)}
        return self._others[unserved] if unserved else self._fastest

    def _play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        if len({serves(self._fastest, one) for one in representatives(opponents)}) > 1:
            return self._play_apart(players, opponents, seeds, done)
        backend = self._backend_for([*representatives(players), *representatives(opponents)])
        mine, theirs = self._lineups(backend, players, opponents, 2 * seeds.shape[1])
        if 0 < sum(each.holds_gil for each in theirs.plain) < len(opponents):
            return self._play_apart(players, opponents, seeds, done)
        planes, failure = self._run(backend, mine, theirs, seeds, done)
        if failure:
            match, side = failure
            player, opponent, pair, _ = map(int, np.unravel_index(match, planes.shape[1:]))
            self._explain(backend, (players[player], opponents[opponent]), side, int(seeds[opponent, pair]))
        rewards = planes[scheduler.REWARD if self.game.reward else scheduler.SCORE]
        return Results(
            planes[scheduler.SCORE], planes[scheduler.STEPS].astype(np.int32), planes[scheduler.MARGIN], rewards
        )

    def _play_apart(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """A player in Python plays on one thread, which must not hold up the compiled opponents."""
        parts: list[Results] = []
        per_opponent = 2 * len(players) * seeds.shape[1]
        for opponent, starts in zip(opponents, seeds, strict=True):
            parts.append(self.play(players, [opponent], starts[None], lambda n: done(n + len(parts) * per_opponent)))
        return Results(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))

    def _lineups(
        self, backend: Backend, players: Sequence[Player], opponents: Sequence[Player], matches: int
    ) -> tuple[Lineup, Lineup]:
        """In short pairings, lanes carry the networks of the longer side, if there is room."""
        room = self._cache_rows - backend.layout.rows
        room = 0 if matches >= _LONG_PAIRING else 4 * room if matches <= _TINY_PAIRING else room
        swap = len(opponents) > len(players)
        longer, shorter = (opponents, players) if swap else (players, opponents)
        first = lineup_of(longer, backend, room if len(longer) > 1 else 0)
        second = lineup_of(shorter, backend)
        return (second, first) if swap else (first, second)

    def _run(
        self, backend: Backend, mine: Lineup, theirs: Lineup, seeds: np.ndarray, done: Callable[[int], None]
    ) -> tuple[np.ndarray, tuple[int, int] | None]:
        """Return the planes of results, and the match and the side in which a compiled bot raised, if one did."""
        planes = np.zeros((scheduler.PLANES, len(mine.table), *seeds.shape, 2), np.float32)
        plain = mine.plain + theirs.plain
        for each in theirs.plain:
            each.keep_apart_from(mine.plain)
        ends = [backend.layout.rows]
        for rows in (mine.scratch_rows, theirs.scratch_rows, mine.carried_rows, theirs.carried_rows):
            ends.append(ends[-1] + rows)
        *starts, rows = ends
        threads, groups, job_size, lanes = self._division(planes[0].size, seeds.shape[1], mine, theirs)
        holds_gil = backend.holds_gil or any(each.holds_gil for each in plain)
        threads, layout = 1 if holds_gil else threads, backend.layout
        routines = backend.begin.address, backend.advance.address, backend.settle.address, backend.rules
        plan = job_size, lanes, len(mine.table) >= len(theirs.table), rows * ROW, self.game.takes_turns
        offsets = [start * ROW for start in starts]
        places = layout.side * ROW, layout.outcome, layout.points
        setup = np.array([(*routines, *places, *plan, offsets[:2], offsets[2:])], scheduler.SETUP)
        shared = np.zeros(scheduler.SHARED_WORDS, np.int64)
        # A record more than each thread needs keeps the threads off each other's cache lines.
        bookkeeping = np.zeros((threads, groups + 1), scheduler.GROUP)
        if len(self._memory) < threads * groups * rows:
            self._memory = aligned_rows(threads * groups * rows)
        # The last batch's groups may have had another size, and no real-time game writes these rows.
        self._memory[: threads * groups * rows].reshape(-1, rows, LANES)[
            :, [WAITING, backend.layout.side + WAITING]
        ] = 0
        batch = setup, shared.ctypes.data, mine.table, theirs.table, seeds, planes.reshape(scheduler.PLANES, -1)
        play, memory, failures = scheduler.scheduler(), self._memory.ctypes.data, []

        def stop() -> None:
            shared[scheduler.STOP] = 1
            for each in plain:
                each.cancel()

        def work(thread: int, steps: int) -> bool:
            ending = play(*batch, bookkeeping[thread, :groups], memory + thread * groups * rows * ROW, steps)
            if ending[0] > scheduler.PAUSED:
                failures.append((thread, *ending))
                stop()
            return bool(ending[0] == scheduler.PAUSED)

        def waiting() -> None:
            finished = int(bookkeeping["done"].sum())
            for each in () if finished else plain:
                each.while_waiting()
            done(finished)

        if holds_gil:
            # A thread that hangs is left behind, so it takes along all the memory that it may yet touch.
            owned, self._memory = (self._memory, mine, theirs), aligned_rows(0)
            watched(lambda: (work(0, UNPAUSED), owned), waiting, stop)
            self._memory = owned[0]
        elif plain:  # One search may take hours, so this thread stays free for Ctrl-C.
            self.threads.run(lambda thread: work(thread, UNPAUSED), threads, stop, waiting)
        else:
            self.threads.share(work, threads, stop, waiting)
        for each in plain:
            if each.error and not isinstance(each.error, Cancelled):
                raise each.error
        if not failures:
            return planes, None
        thread, status, group, lane, side = failures[0]
        match = max(match := int(bookkeeping["matches"][thread, group, lane]), ~match)
        if status == scheduler.GAME_RAISED:
            raise backend.failure(self._memory[(thread * groups + group) * rows :], lane)
        if status == scheduler.ENDLESS:
            raise endless(self.game, int(seeds.flat[match // 2 % seeds.size]), backend.max_steps)
        return planes, (match, side)

    def _division(self, matches: int, pairs: int, mine: Lineup, theirs: Lineup) -> tuple[int, int, int, int]:
        """Return the threads, the groups of a thread, the matches of a job, and the lanes in use.

        Long jobs waste fewer lanes, and many jobs end together.
        """
        plain = mine.plain + theirs.plain
        if any(each.one_at_a_time for each in plain):
            return 1, 1, 1, 1
        if any(not each.holds_gil for each in plain):  # Searches take long, so threads need many jobs to end together.
            lanes = LANES if self.threads.count == 1 else min(LANES, max(1, matches // (8 * self.threads.count)))
            return min(self.threads.count, matches), 1, lanes, lanes
        if mine.carried_rows or theirs.carried_rows:
            job_size, groups = min(2 * pairs, LANES), 1
            jobs = max(1, matches // LANES)
        else:
            share = matches // (self.threads.count * _GROUPS * 4) // LANES * LANES
            job_size, groups = min(2 * pairs, 2048, max(LANES, share)), _GROUPS
            jobs = matches // (2 * pairs) * -(-2 * pairs // job_size)
        threads = min(self.threads.count, jobs)
        return threads, min(groups, -(-jobs // threads)), job_size, LANES

    def _explain(self, backend: Backend, pairing: tuple[Player, Player], side: int, seed: int) -> NoReturn:
        """Compiled code has no traceback, so the failed pair is played again with that bot in Python."""
        backend = backend if backend.serves_python else PythonBackend(self.game)
        first, second = (lineup_of([pairing[i]], backend, plain=i == side) for i in range(2))
        self._run(backend, first, second, np.array([[seed]], np.int32), lambda _: None)
        bot = unhandicapped(pairing[side])
        assert isinstance(bot, Bot)
        raise UserError("{}, line {}: the bot raised an error when computing in float32.".format(*bot.place))


def representatives(players: Sequence[Player]) -> Sequence[Player]:
    """Return the players, except that one stands for all of an `Offspring`."""
    return [players[0]] if isinstance(players, Offspring) else players
