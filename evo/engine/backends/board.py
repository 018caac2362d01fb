"""A board game whose state is tuples of 64-bit ints, as machine code over a group.

A state is too wide for a row, so states lie lane after lane. Each side also has the position in which it is to move,
which its features are made from and which a search begins with. A side that waits has the initial position there, as
the game's functions are asked about all lanes at once, and need not cope with a finished game.
"""

import ctypes
import functools

import numpy as np

from evo.engine.backends.base import RAISED, Backend
from evo.engine.layout import (
    ALL_LANES,
    CONTROLS,
    MEMORY,
    NOT_ITS_TURN,
    SEAT,
    SEED,
    SKIPPED,
    STEP,
    WAITING,
    Layout,
    layout_of,
)
from evo.jit.addresses import floats, ints, longs
from evo.jit.compiling import Routine
from evo.jit.injection import injected
from evo.jit.lanes import LANES, ROW, attempt, each_lane
from evo.jit.rows import lanes_set, lowest_bit, splat, store_row
from evo.players.bots import MEMORY_SIZE
from evo.search.diagnosis import not_native, raise_cause
from evo.search.intrinsics import copy_state, load, load_from, scramble, store, unrolled
from evo.search.rules import rule_words, templates_for
from sims.board import RESIGN, BoardGame, endless
from sims.board_contract import Position
from sims.board_states import state_from
from sims.boardmatch import BoardMatch
from sims.contract import FIRST_WINS, PLAYING, SECOND_WINS, Rules, State
from sims.errors import UserError
from sims.openings import OPENING_OVER

# Injected:
start = legal = play = outcome = encode = to_move = opening_move = injected
RULES: Rules = ()
STATE: State = ()
ROWS = Layout(0, 0, 0, 0, 0, 0, 0)  # The first of its `state` rows has the ply.
MOVES = FEATURES = STATE_BYTES = LONGEST = RULE_BYTES = 0
HAS_TO_MOVE = False

_ROLES = "start", "legal", "play", "outcome", "encode", "to_move", "opening_move"
_KEPT_OPENINGS = 1024


@functools.lru_cache(maxsize=64)
def _compiled(game: BoardGame) -> tuple[Layout, np.ndarray, list[Routine]]:
    layout = layout_of(game, 1 + 2 * game.state_size, 2 * game.state_size)
    rules = rule_words(game)
    templates = templates_for(game, __name__, _ROLES, ROWS=layout, LONGEST=game.longest, RULE_BYTES=rules.nbytes)
    openings = np.zeros(_KEPT_OPENINGS * (2 + game.state_size), np.int64)  # They follow the rules in memory.
    return layout, np.append(rules, openings), [templates.routine(template) for template in (_begin, _advance, _settle)]


class BoardBackend(Backend):
    """Raises NotCompilable for a game that it cannot take."""

    name = "lanes"
    game: BoardGame

    def __init__(self, game: BoardGame):
        self.layout, self._rules, (self.begin, self.advance, self.settle) = _compiled(game)
        self.game, self.rules = game, self._rules.ctypes.data

    def position_words(self, side: int) -> np.ndarray:
        return self._states_at(side + self.layout.position * ROW)

    def position(self, side: int, lane: int) -> Position:
        seat = ctypes.c_int32.from_address(side + SEAT * ROW + 4 * lane).value
        ply = ctypes.c_float.from_address(side + (self.layout.position - 1) * ROW + 4 * lane).value
        return Position(self._decoded(self.position_words(side)[lane]), seat, PLAYING, int(ply))

    def state(self, rows: np.ndarray, lane: int) -> Position:
        words, layout = rows.view(np.int32)[:, lane].tolist(), self.layout
        seat = words[SEAT] ^ bool(words[WAITING])
        return Position(self._decoded(self.state_words(rows, lane)), seat, words[layout.outcome], words[layout.state])

    def state_words(self, rows: np.ndarray, lane: int) -> np.ndarray:
        return np.array(self._states_at(rows[self.layout.state + 1].ctypes.data)[lane])

    def keep(self, rows: np.ndarray, lane: int, position: Position) -> None:
        """Write a position into a lane, as the routines would have left it."""
        game, words = self.game, rows.view(np.int32)
        words[self.layout.state, lane] = position.ply
        self._states_at(rows[self.layout.state + 1].ctypes.data)[lane] = game.words(position.state)
        for side in (0, self.layout.side):
            shown = game.initial_state if words[side + WAITING, lane] else position.state
            self.position_words(rows[side].ctypes.data)[lane] = game.words(shown)

    def failure(self, rows: np.ndarray, lane: int) -> BaseException:
        """Machine code has no traceback, so the functions are asked again in Python."""
        seed, position = int(rows.view(np.int32)[SEED, lane]), self.state(rows, lane)
        try:
            opened = BoardMatch(self.game, seed)
            for state in (opened.state, position.state)[: 1 + bool(position.ply)]:
                raise_cause(self.game, state, max(seed, ~seed))
        except UserError as error:
            return error
        return endless(self.game) if position.ply >= self.game.longest else not_native(self.game)

    def _states_at(self, address: int) -> np.ndarray:
        words = (ctypes.c_int64 * (LANES * self.game.state_size)).from_address(address)
        return np.frombuffer(memoryview(words), np.int64).reshape(LANES, -1)

    def _decoded(self, words: np.ndarray) -> State:
        return state_from(self.game.initial_state, iter(words.tolist()))


def _state_at(group: int, lane: int) -> int:
    return group + (ROWS.state + 1) * ROW + lane * STATE_BYTES


def _seat_players(lane: int, group: int, rules: Rules, is_playing: bool) -> None:
    """Tell each side whether it is to move, and give it its position."""
    state, ply = load(STATE, _state_at(group, lane)), ints(group)[ROWS.state * LANES + lane]
    seat = (to_move(rules, state) if HAS_TO_MOVE else ply & 1) if is_playing else -1
    for side in (group, group + ROWS.side * ROW):
        acts, at = ints(side)[SEAT * LANES + lane] == seat, side + ROWS.position * ROW + lane * STATE_BYTES
        ints(side)[WAITING * LANES + lane] = 0 if acts else NOT_ITS_TURN
        floats(side)[(ROWS.position - 1) * LANES + lane] = ply if acts else 0
        if acts:
            store(STATE, at, state)
        else:
            store(STATE, at, start(rules))


def _position(lane: int, side: int) -> State:
    return load_from(STATE, side + ROWS.position * ROW, lane * (STATE_BYTES // 8))


def _encode_lane(lane: int, rules: Rules, side: int) -> None:
    acts = ints(side)[WAITING * LANES + lane] == 0
    unrolled(_encode_feature, FEATURES, (rules, _position(lane, side), side, lane, acts))


def _encode_feature(feature: int, rules: Rules, state: State, side: int, lane: int, acts: bool) -> None:
    value = np.float32(encode(rules, state, feature))
    if not abs(value) < np.float32(np.inf):  # For an int this test folds away.
        raise ValueError
    floats(side)[(ROWS.observations + feature) * LANES + lane] = value if acts else np.float32(0)


def _flag_lane(lane: int, rules: Rules, side: int, move: int) -> None:
    is_legal = bool(legal(rules, _position(lane, side), move))
    flag = is_legal if ints(side)[WAITING * LANES + lane] == 0 else move == 0
    floats(side)[(ROWS.observations + FEATURES + move) * LANES + lane] = np.float32(flag)


def _observe_lane(lane: int, rules: Rules, side: int) -> None:
    seen, moves = floats(side + ROWS.observations * ROW + 4 * lane), np.float32(0)
    if ints(side)[WAITING * LANES + lane]:
        for row in range(FEATURES + MOVES):
            seen[row * LANES] = row == FEATURES
        return
    _encode_lane(lane, rules, side)
    for move in range(MOVES):
        _flag_lane(lane, rules, side, move)
        moves += seen[(FEATURES + move) * LANES]
    if moves == 0:
        raise ValueError


def _checksum(seed: int, ply: int, state: int) -> int:
    bits = scramble(seed << 16 ^ ply ^ 1 << 62)
    for word in range(STATE_BYTES // 8):
        bits = scramble(bits ^ longs(state)[word])
    return int(bits)


def _open(at: int, rules: Rules, openings: int, seed: int) -> int:
    """Write the state after a seed's opening at an address, and return the opening's length.

    Many matches have the same seed, so openings are kept. Threads share them with no lock, as in a chess program's
    transposition table: an entry that another thread is writing fails its checksum.
    """
    entry = openings + seed % _KEPT_OPENINGS * (16 + STATE_BYTES)
    ply = longs(entry)[1]
    copy_state(at, entry + 16, STATE_BYTES)
    if longs(entry)[0] == _checksum(seed, ply, at):
        return int(ply)
    store(STATE, at, start(rules))
    ply = 0
    while True:
        move = opening_move(rules, load(STATE, at), seed, ply)
        if move == OPENING_OVER:
            break
        store(STATE, at, play(rules, load(STATE, at), move))
        ply += 1
    copy_state(entry + 16, at, STATE_BYTES)
    longs(entry)[0], longs(entry)[1] = _checksum(seed, ply, at), ply
    return int(ply)


def _begin_lane(lane: int, group: int, rules: Rules, openings: int) -> None:
    words, at = ints(group), _state_at(group, lane)
    seed, counts = words[SEED * LANES + lane], not words[SKIPPED * LANES + lane]
    words[(ROWS.side + SEED) * LANES + lane], words[(ROWS.side + SKIPPED) * LANES + lane] = seed, not counts
    words[(ROWS.side + SEAT) * LANES + lane] = 1 - words[SEAT * LANES + lane]
    words[ROWS.outcome * LANES + lane], words[ROWS.state * LANES + lane] = PLAYING, 0
    for side in (0, ROWS.side):
        words[(side + STEP) * LANES + lane] = 0
        for cell in range(MEMORY_SIZE):
            words[(side + MEMORY) * LANES + lane * MEMORY_SIZE + cell] = 0
    store(STATE, at, start(rules))
    if counts:
        words[ROWS.state * LANES + lane] = _open(at, rules, openings, max(seed + 0, -1 - seed))
    _seat_players(lane, group, rules, counts)
    for side in range(2):
        _observe_lane(lane, rules, group + side * ROWS.side * ROW)


def _move_lane(lane: int, group: int, rules: Rules) -> None:
    words, at = ints(group), _state_at(group, lane)
    side = ROWS.side if words[WAITING * LANES + lane] else 0
    move = int(floats(group)[(side + CONTROLS) * LANES + lane])
    ending = FIRST_WINS if words[(side + SEAT) * LANES + lane] else SECOND_WINS
    if move != RESIGN:
        if words[ROWS.state * LANES + lane] >= LONGEST:
            raise ValueError
        store(STATE, at, play(rules, load(STATE, at), move))
        ending = outcome(rules, load(STATE, at))
    words[ROWS.outcome * LANES + lane] = ending
    for row in (ROWS.state, STEP, ROWS.side + STEP):
        words[row * LANES + lane] += 1
    _seat_players(lane, group, rules, ending == PLAYING)


def _begin(group: int, rules: int, lane: int) -> int:
    return RAISED - lane if attempt(_begin_lane, (lane, group, load(RULES, rules), rules + RULE_BYTES)) else 0


def _advance(group: int, rules_address: int, flags: int) -> int:
    rules, other = load(RULES, rules_address), group + ROWS.side * ROW
    moving = rest = ~(lanes_set(group + WAITING * ROW) & lanes_set(other + WAITING * ROW) | flags) & ALL_LANES
    while rest:
        lane = lowest_bit(rest)
        rest &= rest - 1
        if attempt(_move_lane, (lane, group, rules)):
            return int(RAISED - lane)
    for number in range(2):
        side = group + number * ROWS.side * ROW
        seen = side + ROWS.observations * ROW
        if lanes_set(side + WAITING * ROW) == ALL_LANES:
            for row in range(FEATURES + MOVES):
                store_row(seen + row * ROW, splat(np.float32(row == FEATURES)))
            continue
        failed, have_moves = each_lane(_encode_lane, (rules, side)), 0
        for move in range(MOVES):
            failed = max(failed, each_lane(_flag_lane, (rules, side, move)))
            have_moves |= lanes_set(seen + (FEATURES + move) * ROW)
        if failed or have_moves != ALL_LANES:
            return int(RAISED - (failed - 1 if failed else lowest_bit(~have_moves)))
    return int(lanes_set(group + ROWS.outcome * ROW) & moving)


def _settle(group: int, _: int, lane: int) -> int:
    for row in range(ROWS.points, ROWS.state):
        floats(group)[row * LANES + lane] = 0
    floats(group)[ROWS.points * LANES + lane] *= 1 - 2 * ints(group)[SEAT * LANES + lane]  # as a margin's sign turns
    return 0
