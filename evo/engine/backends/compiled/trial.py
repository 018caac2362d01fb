"""Compiling a game, and comparing it with CPython before its first use."""

import dataclasses
import functools
import random
import threading
from collections.abc import Hashable, Sequence

import numpy as np

from evo.compiler import machine
from evo.compiler.build import Compiled, Obstacle, Refused
from evo.compiler.errors import CompilerError
from evo.engine.backends.compiled import routines as words
from evo.engine.backends.compiled.bots import can_compile, decider_of
from evo.engine.backends.compiled.records import Log, Records, Shadow
from evo.engine.layout import layout_of
from evo.jit.compiling import aligned_rows
from evo.players.bots import Bot, built_in_bots
from sims.errors import UserError, notice
from sims.game import Game
from sims.observations import Observation
from sims.python_match import Lockstep
from sims.user_code import FAILURES, Hung, guard

SIDES = np.zeros((words.TABLE_SIZE, words.ENTRY_WORDS), np.int64)
_MATCHES, _STEPS, _LONGEST, _BOT_STEPS = 24, 3000, 1000, 600
_KEPT, _MOST_VERSIONS, _OFTEN = 32, 20, 200
_FIRST_SAMPLE = 20_000  # steps before the first match of a run is compared

_lock = threading.RLock()
_known: dict[Hashable, "CompiledGame"] = {}  # the latest last


def compiled_game(game: Game, bots: Sequence[Bot] = ()) -> "CompiledGame":
    """Return the game compiled with its own bots and these. Each process does that once."""
    own = [bot for bot in built_in_bots(game).values() if isinstance(bot, Bot)]
    chosen = {id(bot.function): bot for bot in (*own, *bots) if can_compile(bot, game)}
    members = [getattr(game, each.name) for each in dataclasses.fields(game) if each.name != "source"]
    key = *(id(each) if callable(each) else repr(each) for each in members), *chosen  # The entry keeps these alive.
    with _lock:
        found = _known.pop(key) if key in _known else None
        with guard():  # A bot in another thread may have its variables swapped in just now.
            is_stale = found and found.code and not found.code.watch.is_unchanged()
        if not found or is_stale:
            found = CompiledGame(game, tuple(chosen.values())[:255], found.version + 1 if found else 0)
        _known[key] = found
        if len(_known) > _KEPT:
            del _known[next(iter(_known))]
        return found


class CompiledGame:
    """`code` is None if the game has to run in CPython."""

    def __init__(self, game: Game, bots: tuple[Bot, ...], version: int):
        """`version` counts the times that it was compiled before, with other values of its globals."""
        self.version, self.compared = version, 0  # and the matches of runs that CPython has played too
        machine.provide(words.TABLE, SIDES.ctypes.data)
        self.game, self.gap, self.due = game, _FIRST_SAMPLE, np.array([_FIRST_SAMPLE], np.int64)
        self.code: Compiled | None = None
        self._obstacle: Obstacle | None = None
        self.stopped: Log | None = None  # a match that machine code could not play
        self._handed_over = 0
        self._playable: dict[int, bool] = {}
        self._bots: tuple[Bot, ...] = ()
        if version > _MOST_VERSIONS:
            self._obstacle = Obstacle(None, "reads globals that keep changing")
            return
        for self._bots in dict.fromkeys((bots, tuple(bot for bot in bots if bot.is_stateless), ())):
            self.deciders = tuple(decider_of(bot, game) for bot in self._bots)
            try:
                code = self._compile()
            except Refused as refusal:
                self._obstacle = refusal.obstacle
            else:
                self.code = code if self._passes(code) else None
                break

    def _compile(self, explains: bool = False) -> Compiled:
        return Compiled(words.routines_of(self.game, self.deciders), fixed=(Game, Observation), explains=explains)

    @functools.cached_property
    def obstacle(self) -> Obstacle | None:
        """What keeps the game in CPython."""
        return None if self.code else self.obstacle_in(self.stopped) if self.stopped else self._obstacle

    def obstacle_in(self, log: Log) -> Obstacle | None:
        """Return why machine code cannot play this match."""
        with _lock:
            return None if self._play(code := self._compile(explains=True), log) else code.obstacle()

    def count_handed_over(self, log: Log) -> None:
        """Say once, when it has happened often, what sends matches to CPython."""
        self._handed_over += 1
        if self._handed_over == _OFTEN and (obstacle := self.obstacle_in(log)):
            notice(f"Some matches are played in CPython, which is slower: {obstacle}.")

    @functools.cached_property
    def skips_unseen(self) -> bool:
        with guard():
            return not self.game.takes_turns and Lockstep(self.game).observing_changes_nothing

    def number_of(self, bot: Bot) -> int | None:
        """Return a bot's number, if it plays as machine code."""
        number = next((at for at, each in enumerate(self._bots, 1) if each.function is bot.function), None)
        with _lock:
            if number and self.code and number not in self._playable:
                self._playable[number] = self._passes(self.code, number)
        return number if number and self._playable[number] else None

    def disagreement(self, seed: int) -> Exception:
        """Return the error for a match in which machine code and CPython differ."""
        what = f"in the match with seed {max(seed, ~seed)}, {self.game.name} gave other results than in CPython"
        if self.code and not self.code.watch.is_unchanged():
            return UserError(f"A global was changed while matches were played, so {what}. Keep it in the state.")
        if self.code and self.code.may_see_hashes:
            return UserError(
                f"As machine code, {what}. If it depends on the order of a set of strings, Enums or objects, which "
                "differs from run to run in Python too, loop over `sorted(...)` or a list. Or use `--engine python`."
            )
        return CompilerError(what)

    def _play(self, code: Compiled, log: Log) -> tuple[np.ndarray, list[float]] | None:
        """Return the match's record and its points, or None if machine code gave up."""
        layout, records = layout_of(self.game), Records(code, self.game, 1)
        rows = aligned_rows(layout.rows)
        if not records.replay(0, log, 0, rows.ctypes.data):
            return None
        if records.words[0, words.OUTCOME] and code.function("points")(records.address(0), rows.ctypes.data) < 1:
            return None
        return records.words[0].copy(), rows[layout.points : layout.state, 0].tolist()

    def _passes(self, code: Compiled, bot: int = 0) -> bool:
        """Whether machine code plays most of some random matches. It must play them as CPython does."""
        played, stopped, steps = 0, 0, 0
        while played < _MATCHES and (played < 2 or steps < (_BOT_STEPS if bot else _STEPS)) and stopped < 3:
            log = Log(played, np.zeros(0, np.int32), np.zeros(0, np.float32))
            if found := self._play(code, log):  # CPython is spared a game that cannot even start.
                try:
                    log, shadow, points = self._in_cpython(played, bot)
                except FAILURES as error:
                    if isinstance(error.__cause__, Hung):  # To find that out again would take as long again.
                        raise
                    self._obstacle = Obstacle(None, "raises an error in a random match")
                    return False
                found = self._play(code, log)
            if not found:
                stopped, self.stopped = stopped + 1, self.stopped or log
            elif not shadow.agrees_with(found[0]) or found[1] != points:
                if not code.may_see_hashes and self._in_cpython(played, bot)[1].checksum == shadow.checksum:
                    raise self.disagreement(played)
                self.stopped = None
                self._obstacle = Obstacle(None, "depends on the order of a set, or on something outside the match")
                return False
            played, steps = played + 1, steps + len(log.flags)
        return 3 * stopped <= played

    def _in_cpython(self, seed: int, bot: int) -> tuple[Log, Shadow, list[float]]:
        game, draws, flags, changes = self.game, random.Random(seed), list[int](), list[list[float]]()
        with guard():
            match = (shadow := Shadow(game, self.deciders, seed, sums=True)).match
            wishes = [[0.0] * len(controls) for controls in game.controls]
            while not match.outcome and match.steps < (_BOT_STEPS // 2 if bot else _LONGEST):
                asked, row = 0, list[float]()
                for seat, controls in enumerate(game.controls):
                    if game.takes_turns and seat != match.mover:
                        row += [0.0] * len(controls)
                        continue
                    if bot and seat == seed % 2:
                        asked, wishes[seat] = bot << 8 + 8 * seat, list(shadow.ask(bot, seat))
                    elif game.has_mask or draws.random() < 0.3:  # Held controls get further than noise does.
                        wishes[seat] = _wish(game, seat, match.numbers[seat], draws)
                    row += game.allowed(wishes[seat], match.numbers[seat], seat)
                flags.append(words.CHANGED | asked)
                changes.append(np.array(row, np.float32).tolist())
                shadow.step(changes[-1], 0)
            roles = ("margin",), ("reward", 0), ("reward", 1)
            points = [match.points(*role) if match.outcome else 0.0 for role in roles]
        log = Log(seed, np.array(flags, np.int32), np.array(changes, np.float32))
        return log, shadow, np.array(points, np.float32).tolist()


def _wish(game: Game, seat: int, seen: Sequence[float], draws: random.Random) -> list[float]:
    """Return random controls. With a mask, it tries a few times for some that the mask allows."""
    for _ in range(8):
        wish = [each.random_number(draws) for each in game.controls[seat].fields]
        if list(game.allowed(wish, seen, seat)) == wish:
            break
    return wish
