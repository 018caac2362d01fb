"""The Python side of the back end: who owns which records, and the matches that have gone to CPython."""

import threading
import weakref

import numpy as np

from evo.compiler.build import Compiled
from evo.compiler.errors import CompilerError
from evo.engine.backends.base import RAISED, TRUNCATED, Backend
from evo.engine.backends.compiled import routines as words
from evo.engine.backends.compiled.records import Log, Records, Shadow
from evo.engine.backends.compiled.trial import SIDES, CompiledGame
from evo.engine.backends.snapshots import packed, unpacked
from evo.engine.layout import CONTROLS, SEAT, SEED, SKIPPED, STEP, layout_of
from evo.jit.compiling import Callback, rows_at
from evo.jit.lanes import LANES, ROW
from evo.players.bots import Bot
from sims import states
from sims.board_contract import Position
from sims.contract import Seen, State
from sims.python_match import MAX_PYTHON_STEPS
from sims.user_code import guard

_SAMPLE = 2000  # one step in so many is played in CPython too, which takes a few hundredths of the time
_table_lock = threading.RLock()


class Entry:
    """One of the routines, for Python and for other machine code."""

    def __init__(self, code: Compiled, name: str):
        self.address, self._function = code.address(name), code.function(name)

    def __call__(self, a: int, b: int, c: int) -> int:
        return self._function(a, b, c)


class _Group:
    def __init__(self, records: Records, rows: np.ndarray):
        self.records, self.rows = records, rows
        self.shadows: dict[int, tuple[int, Shadow]] = {}  # by lane, with the SERIAL of the match
        self.error: BaseException | None = None


class CompiledBackend(Backend):
    name = "compiled"
    serves_python = False
    max_steps = MAX_PYTHON_STEPS

    def __init__(self, compiled: CompiledGame):
        assert compiled.code
        self.game, self.layout, self._compiled, self._code = (
            compiled.game,
            layout_of(compiled.game),
            compiled,
            compiled.code,
        )
        self.begin, self.advance, self.settle = (Entry(self._code, name) for name in ("begin", "advance", "settle"))  # type: ignore[assignment]
        self._groups: dict[int, _Group] = {}  # by address
        self._sides: dict[int, tuple[_Group, int]] = {}  # likewise: the group, and which of its sides that is
        serve = weakref.WeakMethod(self._serve)  # A cycle would keep every arena until the next collection.
        self._callback = Callback(lambda *request: serve()(*request), lambda _: RAISED)  # type: ignore[misc]
        self._owner = np.array([self._callback.address, compiled.skips_unseen, compiled.due.ctypes.data], np.int64)
        self.rules = self._owner.ctypes.data
        weakref.finalize(self, _forget, self._owner, self._sides).atexit = False

    def bot_routine(self, bot: Bot) -> int | None:
        number = self._compiled.number_of(bot)
        return self._code.address(f"bot{number}") if number else None

    def observed(self, side: int, lane: int) -> Seen | None:
        group, number = self._sides[side]
        return self._moved_to_cpython(group, lane).match.seen[group.records.words[lane, words.OWN_SEAT] ^ number]

    def position(self, side: int, lane: int) -> Position:
        position: Position = self._moved_to_cpython(self._sides[side][0], lane).match.state
        return position

    def state(self, rows: np.ndarray, lane: int) -> State:
        with guard():
            return states.copied(self._shadow(self._group(rows.ctypes.data), lane).match.state)

    def state_words(self, rows: np.ndarray, lane: int) -> np.ndarray:
        group = self._group(rows.ctypes.data)
        with guard():
            match, twin = self._shadow(group, lane).match, self._replayed(group.records.log(lane)).match
        return states.words((twin.numbers, match.state), (twin.numbers, twin.state))

    def failure(self, rows: np.ndarray, lane: int) -> BaseException:
        return self._group(rows.ctypes.data).error or CompilerError("its machine code stopped, and gave no reason")

    def snapshot(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        records = self._group(rows.ctypes.data).records
        logs = [records.log(lane) for lane in _playing(rows)] or [records.log(0)._replace(flags=np.zeros(0, np.int32))]
        changed = (np.concatenate([log.flags for log in logs]) & words.CHANGED).astype(bool)
        return packed(self.game, changed, np.concatenate([log.changes for log in logs])[: changed.sum()])

    def restore(self, rows: np.ndarray, snapshot: dict[str, np.ndarray]) -> None:
        group, lanes, numbers = self._group(rows.ctypes.data), _playing(rows), rows.view(np.int32)
        played, kept = unpacked(self.game, snapshot, int(numbers[STEP, lanes].sum())), rows[: self.layout.rows].copy()
        for lane in lanes:
            own, played = played[: numbers[STEP, lane]], played[numbers[STEP, lane] :]
            changed = np.ones(len(own), bool)
            changed[1:] = (own[1:].view(np.int32) != own[:-1].view(np.int32)).any(axis=1)
            log = Log(int(numbers[SEED, lane]), changed.astype(np.int32), own[changed])
            if not group.records.replay(lane, log, int(numbers[SEAT, lane]), rows.ctypes.data + 4 * lane):
                with guard():
                    self._catch_up(group, lane)
        rows[: self.layout.rows] = kept

    def _group(self, address: int) -> _Group:
        """Also enters the group in the table, where another back end may have had the same memory before."""
        if address not in self._groups:
            self._groups[address] = _Group(Records(self._code, self.game, LANES), rows_at(address, self.layout.rows))
        group = self._groups[address]
        with _table_lock:
            for number, side in enumerate((address, address + self.layout.side * ROW)):
                self._sides[side], places = (group, number), _places(side)
                keys = SIDES[places, words.KEY]
                place = places[np.argmax(keys == side) if side in keys else np.flatnonzero(keys == 0)[0]]
                SIDES[place, words.OWNER :] = self.rules, group.records.address(0), number
                SIDES[place, words.KEY] = side
        return group

    def _serve(self, side: int, lane: int, request: int) -> int:
        if request == words.REGISTER:
            return self._group(side).records.address(0)
        group, number = self._sides[side]
        try:
            if (
                request == words.CATCH_UP
                and group.shadows.get(lane, (0,))[0] != group.records.words[lane, words.SERIAL]
            ):
                self._compiled.count_handed_over(group.records.log(lane))
            with guard():
                if request == words.COMPARE:
                    return self._compare(group, lane)
                shadow, seat = self._catch_up(group, lane), int(group.records.words[lane, words.OWN_SEAT])
                if request == words.SETTLE:
                    points = shadow.match.points
                    margin, rewards = points("margin") * (1 - 2 * seat), [points("reward", 0), points("reward", 1)]
                    group.rows[self.layout.points : self.layout.state, lane] = margin, rewards[seat], rewards[1 - seat]
                    return TRUNCATED if shadow.match.truncated else 0
                if request > words.ASK:
                    numbers = shadow.ask(request - words.ASK, seat ^ number)
                    group.rows[number * self.layout.side + CONTROLS :, lane][: len(numbers)] = numbers
            return 0
        except BaseException as error:
            group.error = error
            return RAISED

    def _shadow(self, group: _Group, lane: int) -> Shadow:
        """Return the lane's match in CPython, as far as it has got."""
        record = group.records.words[lane]
        serial, shadow = group.shadows.get(lane, (None, None))
        if not shadow or serial != record[words.SERIAL]:
            shadow = Shadow(self.game, self._compiled.deciders, int(record[words.OWN_SEED]))
            group.shadows[lane] = int(record[words.SERIAL]), shadow
        shadow.follow(group.records.log(lane), int(record[words.ASKED]))
        return shadow

    def _catch_up(self, group: _Group, lane: int) -> Shadow:
        """Play in CPython what machine code could not, and write what the match shows."""
        record, last = group.records.words[lane], group.shadows.get(lane, (0, None))[1]
        before = last and (last, last.match.steps)
        match = (shadow := self._shadow(group, lane)).match
        record[[words.OUTCOME, words.MOVER]] = match.outcome, match.mover
        # Only a step that is new to it is shown, as a player's `delay` may have changed the rows since.
        for seat, numbers in enumerate(match.numbers) if before != (shadow, match.steps) else ():
            first = (seat ^ record[words.OWN_SEAT]) * self.layout.side + self.layout.observations
            group.rows[first : first + len(numbers), lane] = numbers
        return shadow

    def _moved_to_cpython(self, group: _Group, lane: int) -> Shadow:
        """A player in Python gets the game's own objects, and may change them, so the match goes on from those."""
        group.records.words[lane, words.IN_CPYTHON] = 1
        with guard():
            return self._shadow(group, lane)

    def _replayed(self, log: Log) -> Shadow:
        shadow = Shadow(self.game, self._compiled.deciders, log.seed, sums=True)
        shadow.follow(log)
        return shadow

    def _compare(self, group: _Group, lane: int) -> int:
        """The gaps between the matches that are compared double, until they reach the share that a long run keeps."""
        compiled, log = self._compiled, group.records.log(lane)
        if compiled.due[0] < 0:  # Another thread may have taken this turn.
            compiled.gap = min(2 * compiled.gap, _SAMPLE * max(len(log.flags), 20))
            compiled.due[0], compiled.compared = compiled.gap, compiled.compared + 1
            if not self._replayed(log).agrees_with(group.records.words[lane]):
                raise compiled.disagreement(log.seed)
        return 0


def _playing(rows: np.ndarray) -> list[int]:
    return np.flatnonzero(rows.view(np.int32)[SKIPPED] == 0).tolist()


def _places(side: int) -> np.ndarray:
    return (side // ROW + np.arange(words.PROBES)) % words.TABLE_SIZE


def _forget(owner: np.ndarray, sides: dict[int, tuple[_Group, int]]) -> None:
    with _table_lock:
        for places in map(_places, sides):
            SIDES[places[SIDES[places, words.OWNER] == owner.ctypes.data], words.KEY] = 0
