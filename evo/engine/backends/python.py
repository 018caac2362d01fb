"""Any game in CPython, behind the same three routines as machine code."""

import functools
from collections.abc import Sequence, Sized

import numpy as np

from evo.engine.backends.base import RAISED, TRUNCATED, UNSEEN, Backend
from evo.engine.backends.board import BoardBackend
from evo.engine.backends.lanes import LanesBackend
from evo.engine.backends.snapshots import is_button, packed, unpacked
from evo.engine.layout import CONTROLS, MEMORY, NOT_ITS_TURN, SEAT, SEED, SKIPPED, STEP, WAITING, Layout, layout_of
from evo.jit.compiling import Callback, rows_at
from evo.jit.lanes import LANES, ROW
from evo.players.bots import MEMORY_SIZE
from sims import states
from sims.board_contract import Position
from sims.contract import Seen, State
from sims.controls import THRESHOLD
from sims.errors import UserError
from sims.game import Game
from sims.python_match import MAX_PYTHON_STEPS, Lockstep, PythonMatch
from sims.user_code import guard

_LOG_STEPS = 256


class _Lane:
    """A match, and views of its lane. For a few numbers, a memoryview is several times as quick as NumPy."""

    def __init__(self, game: Game, layout: Layout, rows: np.ndarray, lane: int):
        self.game, self.seat = game, 0  # the first side's seat
        self.played = bytearray()  # both seats' controls in each step, as float32, but for those in the group's log
        self.logged_from: int | None = None  # where this match begins in that log
        self.floats, self.words = rows[:, lane], rows.view(np.int32)[:, lane].data
        self.memories = [
            rows[side + MEMORY : side + CONTROLS].reshape(LANES, MEMORY_SIZE)[lane] for side in (0, layout.side)
        ]

    @functools.cached_property
    def match(self) -> PythonMatch:
        return PythonMatch(self.game)


class _Group:
    """The matches in one group's rows."""

    def __init__(self, game: Game, layout: Layout, address: int):
        self.game, self.layout, self.rows = game, layout, rows_at(address, layout.rows)
        self.lanes: dict[int, _Lane] = {}
        self._floats, self._words = self.rows.reshape(-1), self.rows.view(np.int32).reshape(-1)
        self._sides = self.rows[: 2 * layout.side].reshape(2, layout.side, LANES)
        self._controls = self._sides[:, CONTROLS : layout.observations]
        self._skipped = self.rows.view(np.int32)[SKIPPED].data
        self._log: list[bytes] = []  # the controls of all lanes in the latest steps
        self._planned_for = b""
        # For each seat of the first side: the rows of the first seat's numbers, then those of the second seat's.
        self._seen_rows = _rows_by_seat(layout.observations, layout.side, game.observations)
        self._logged_rows = _rows_by_seat(0, layout.observations - CONTROLS, game.controls)

    def lane(self, at: int) -> _Lane:
        if at not in self.lanes:
            self.lanes[at] = _Lane(self.game, self.layout, self.rows, at)
        return self.lanes[at]

    def playing(self) -> list[int]:
        return [at for at, skipped in enumerate(self._skipped.tolist()) if not skipped]

    def begin(self, at: int, played: bytes = b"") -> None:
        """Start the match of a lane's seed and seat, and play it as far as these controls go."""
        lane, self._planned_for = self.lane(at), b""
        lane.seat, lane.played, lane.logged_from = lane.words[SEAT], bytearray(played), len(self._log)
        _replay(lane.match, lane.words[SEED], played)
        if not played:
            self.show(lane)

    def show(self, lane: _Lane) -> None:
        """Write a match's observations, and in a game of turns which side waits."""
        match = lane.match
        lane.floats[self._seen_rows[lane.seat]] = match.numbers[0] + match.numbers[1]
        for side, seat in ((0, lane.seat), (self.layout.side, 1 - lane.seat)) if self.game.takes_turns else ():
            lane.words[side + WAITING] = NOT_ITS_TURN if match.outcome or seat != match.mover else 0

    def advance_each(self, left: int) -> int:
        """Step the matches one by one, but for those with a bit in `left`. A side that waits presses nothing."""
        over, side = 0, self.layout.side
        for at in self.playing():
            lane = self.lanes[at]
            if left >> at & 1 or lane.match.outcome:
                continue
            controls = self._controls[:, :, at].flatten()
            for number in range(2 * self.game.takes_turns):
                if lane.words[number * side + WAITING]:
                    controls.reshape(2, -1)[number] = 0
            played, first = controls[self._logged_rows[lane.seat]], len(self.game.controls[0])
            lane.played += played.tobytes()
            lane.match.step(played[:first].tolist(), played[first:].tolist())
            lane.words[STEP] = lane.words[side + STEP] = lane.match.steps
            lane.words[self.layout.outcome] = lane.match.outcome
            self.show(lane)
            over |= bool(lane.match.outcome) << at
        return over

    def advance(self, lockstep: Lockstep, unseen: bool = False) -> int:
        """Step all the matches together, which is quicker than `advance_each`."""
        if self._skipped.tobytes() != self._planned_for:
            self._plan()
        if len(self._log) == _LOG_STEPS:
            self._empty_log()
        if (seen := lockstep.step(self._moves, unseen)) is None:
            for at in self.playing():
                self.lanes[at].match.steps = self.lanes[at].words[STEP]
            for at in self.playing():
                self.begin(at, self.played(at))
            return self.advance(lockstep)
        self._log.append(self._controls.tobytes())
        if len(seen):
            self._floats[self._seen_at] = seen
        self._words[self._steps_at] += 1
        over = 0
        for at, match in self._matches:
            if match.outcome:
                self.lanes[at].words[self.layout.outcome] = match.outcome
                over |= 1 << at
        return over

    def played(self, at: int) -> bytes:
        """Return both seats' controls in each step of a lane's match, as float32."""
        self._empty_log()
        return bytes(self.lanes[at].played)

    def _empty_log(self) -> None:
        if not self._log:
            return
        log = np.frombuffer(b"".join(self._log), np.float32).reshape(len(self._log), -1, LANES)
        self._log = []
        for at, lane in self.lanes.items():
            if lane.logged_from is None:
                continue
            rows = self._logged_rows[lane.seat]
            steps = lane.match.steps - len(lane.played) // (4 * len(rows))
            lane.played += log[lane.logged_from : lane.logged_from + steps, rows, at].tobytes()
            lane.logged_from = 0

    def _plan(self) -> None:
        playing = np.array(self.playing(), int)
        self._planned_for, self._matches = (
            self._skipped.tobytes(),
            [(at, self.lanes[at].match) for at in playing.tolist()],
        )
        seats = [self.lanes[at].seat for at, _ in self._matches]
        self._moves = [
            (match, self._controls[seat, :, at].data, self._controls[1 - seat, :, at].data)
            for (at, match), seat in zip(self._matches, seats, strict=True)
        ]
        self._seen_at = (self._seen_rows[seats] * LANES + playing[:, None]).ravel()
        self._steps_at = np.concatenate([(side + STEP) * LANES + playing for side in (0, self.layout.side)])


def _rows_by_seat(first: int, side: int, records: Sequence[Sized]) -> np.ndarray:
    rows = [
        [first + side * (seat != own) + row for seat, record in enumerate(records) for row in range(len(record))]
        for own in (0, 1)
    ]
    return np.array(rows)


def _replay(match: PythonMatch, seed: int, played: bytes) -> None:
    first, second = map(len, match.game.controls)
    match.begin(seed)
    for controls in np.frombuffer(played, np.float32).reshape(-1, first + second).tolist():
        match.step(controls[:first], controls[first:])


class PythonBackend(Backend):
    """Given the game's `lanes`, it saves its matches as those do, so that either can go on from the other."""

    name = "python"
    holds_gil = True
    max_steps = MAX_PYTHON_STEPS
    rules = 0

    def __init__(self, game: Game, lanes: LanesBackend | BoardBackend | None = None):
        self.game, self.layout, self._lanes = game, lanes.layout if lanes else layout_of(game), lanes
        self._sides: dict[int, tuple[_Group, int]] = {}  # by address: the group, and which of its sides that is
        self._groups: dict[int, _Group] = {}  # by address
        self._lockstep = Lockstep(game)
        self._buttons = is_button(game)
        self._error: BaseException = UserError()
        self.begin, self.advance, self.settle = (
            Callback(routine, self._failed) for routine in (self._begin, self._advance, self._settle)
        )

    def observed(self, side: int, lane: int) -> Seen | None:
        if self._lanes:  # Bots must see what they would see there.
            return None
        group, number = self._sides[side]
        return group.lanes[lane].match.seen[group.lanes[lane].seat ^ number]

    def position(self, side: int, lane: int) -> Position:
        position: Position = self._sides[side][0].lanes[lane].match.state
        return position

    def state(self, rows: np.ndarray, lane: int) -> State:
        return states.copied(self._group(rows.ctypes.data).lanes[lane].match.state)

    def state_words(self, rows: np.ndarray, lane: int) -> np.ndarray:
        group, twin = self._group(rows.ctypes.data), PythonMatch(self.game)
        match = group.lanes[lane].match
        if self._lanes:
            self._lanes.keep(rows, lane, match.state)
            return self._lanes.state_words(rows, lane)
        with guard():
            _replay(twin, match.seed, group.played(lane))
        return states.words((twin.numbers, match.state), (twin.numbers, twin.state))

    def failure(self, rows: np.ndarray, lane: int) -> BaseException:
        return self._error

    def snapshot(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """A state may be any object, so this is the controls of each step, lane after lane, where they changed."""
        group = self._group(rows.ctypes.data)
        if self._lanes:
            for at in group.playing():
                self._lanes.keep(rows, at, group.lanes[at].match.state)
            return {}
        played = self._table(b"".join(map(group.played, group.playing())))
        return packed(self.game, np.ones(len(played), bool), played)

    def restore(self, rows: np.ndarray, snapshot: dict[str, np.ndarray]) -> None:
        """Plays each match again from its start, unless its lane already holds that very match."""
        group = self._group(rows.ctypes.data)
        lanes = {at: group.lane(at) for at in group.playing()}
        if self._lanes:
            with guard():
                for at, lane in lanes.items():
                    lane.seat = lane.words[SEAT]
                    lane.match.begin(lane.words[SEED])
                    lane.match.take(self._lanes.state(rows, at))
                    lane.match.steps = lane.words[STEP]
            return
        played = unpacked(self.game, snapshot, sum(lane.words[STEP] for lane in lanes.values()))
        with guard():
            for at, lane in lanes.items():
                own, played = played[: lane.words[STEP]].tobytes(), played[lane.words[STEP] :]
                same_start = (lane.match.seed, lane.seat) == (lane.words[SEED], lane.words[SEAT])
                if not (own and same_start and self._table(group.played(at)).tobytes() == own):
                    group.begin(at, own)

    def _table(self, played: bytes) -> np.ndarray:
        """Return a row for each step, with every button as 0 or 1."""
        table = np.frombuffer(played, np.float32).reshape(-1, len(self._buttons))
        return np.where(self._buttons, table > THRESHOLD, table)

    def _group(self, address: int) -> _Group:
        if address not in self._groups:
            self._groups[address] = _Group(self.game, self.layout, address)
        group = self._groups[address]
        self._sides[address], self._sides[address + self.layout.side * ROW] = (group, 0), (group, 1)
        return group

    def _failed(self, error: BaseException) -> int:
        self._error = error  # It names the seed, so the lane does not matter.
        return RAISED

    def _begin(self, address: int, _: int, at: int) -> int:
        group, side = self._group(address), self.layout.side
        lane = group.lane(at)
        words = lane.words
        words[side + SEED], words[side + SEAT], words[side + SKIPPED] = words[SEED], 1 - words[SEAT], words[SKIPPED]
        words[STEP] = words[side + STEP] = words[self.layout.outcome] = 0
        for memory in lane.memories:
            memory.fill(0)
        if not words[SKIPPED]:
            with guard():
                group.begin(at)
        elif self.game.takes_turns:
            words[WAITING] = words[side + WAITING] = NOT_ITS_TURN
        return 0

    def _advance(self, address: int, _: int, flags: int) -> int:
        group = self._group(address)
        with guard():
            if self.game.takes_turns or self._lanes:
                return group.advance_each(flags)
            return group.advance(self._lockstep, bool(flags & UNSEEN))

    def _settle(self, address: int, _: int, at: int) -> int:
        lane = self._group(address).lanes[at]
        points, seat = lane.match.points, lane.seat
        with guard():
            margin, rewards = points("margin"), [points("reward", 0), points("reward", 1)]
        lane.floats[self.layout.points : self.layout.state] = margin * (1 - 2 * seat), rewards[seat], rewards[1 - seat]
        return TRUNCATED if lane.match.truncated else 0
