"""The templates of the routines that call a board game's functions. `Rules` fills them in for one game."""

import numpy as np

from evo.jit.addresses import floats, longs
from evo.jit.injection import injected
from evo.jit.lanes import LANES, ROW, attempt, each_lane
from evo.jit.rows import lanes_set, lowest_bit
from evo.search import layout
from evo.search.intrinsics import (
    child_at,
    draw_below,
    load,
    load_from,
    scramble,
    store,
    unrolled,
    workspace_at,
)
from evo.search.layout import CHILD_BYTES, WorkspaceRecord
from sims.board_states import State
from sims.game import PLAYING

# Injected:
legal = play = outcome = encode = key = order = evaluate = to_move = injected
RULES: State = ()
STATE: State = ()
MOVES = FEATURES = STATE_BYTES = 0
HAS_KEY = HAS_TO_MOVE = False


def expand(address: int, state: int, children: int) -> int:
    return _answer(address, attempt(_expand, (address, state, children)))


def rate(address: int, children: int, count: int) -> int:
    return _answer(address, attempt(_rate, (address, children, count)))


def playout(address: int, state: int, ply: int) -> int:
    return _answer(address, attempt(_playout, (address, state, ply)))


def _answer(address: int, raised: bool) -> int:
    """Return the answer that a routine left in the workspace, since `attempt` drops return values."""
    work = workspace_at(address)
    if raised:
        work.fault = layout.GAME_FAILED
    return 0 if work.fault else work.answer


def _expand(address: int, state_address: int, children: int) -> None:
    """Write a child for each legal move, and answer how many there are."""
    work = workspace_at(address)
    rules, state, count = load(RULES, work.rules), load(STATE, state_address), 0
    work.position = state_address
    seat = to_move(rules, state) if HAS_TO_MOVE else 0
    for move in range(MOVES):
        if legal(rules, state, move):
            at = children + count * (CHILD_BYTES + STATE_BYTES)
            store(STATE, at + CHILD_BYTES, play(rules, state, move))
            child, after = child_at(at), load(STATE, at + CHILD_BYTES)
            child.move, child.outcome, child.value, child.priority = move, outcome(rules, after), 0.0, 0
            child.again = HAS_TO_MOVE and child.outcome == PLAYING and to_move(rules, after) == seat
            if work.ordered:
                child.priority = order(rules, state, move)
                child.key = key(rules, after) if HAS_KEY and child.outcome == PLAYING else _hash(at + CHILD_BYTES)
            count += 1
    work.answer = count
    if count == 0:
        work.fault = layout.NO_MOVE


def _hash(state: int) -> int:
    bits = 1
    for word in range(STATE_BYTES // 8):
        bits = scramble(bits) ^ longs(state)[word]
    return bits


def _rate(address: int, children: int, count: int) -> None:
    work = workspace_at(address)
    rules = load(RULES, work.rules)
    for index in range(count):
        at = children + index * (CHILD_BYTES + STATE_BYTES)
        if child_at(at).outcome == PLAYING:
            work.position = at + CHILD_BYTES
            value = evaluate(rules, load(STATE, at + CHILD_BYTES))
            child_at(at).value = value if child_at(at).again else -value


def _playout(address: int, state_address: int, ply: int) -> None:
    """Play at random to the end, and answer with the outcome."""
    work = workspace_at(address)
    rules, scratch = load(RULES, work.rules), work.frames
    state = load(STATE, state_address)
    store(STATE, scratch, state)
    work.position = scratch
    for _ in range(ply, work.longest):
        move = _random_move(work, rules, state)
        if move < 0:
            work.fault = layout.NO_MOVE
            return
        store(STATE, scratch, play(rules, state, move))
        state = load(STATE, scratch)
        ending = outcome(rules, state)
        if ending != PLAYING:
            work.answer = ending
            return
    work.fault = layout.ENDLESS


def _random_move(work: WorkspaceRecord, rules: object, state: State) -> int:
    """Return a legal move, or -1. Guessing is as uniform as counting, and much quicker while most moves are legal."""
    for _ in range(8):
        move = draw_below(work, MOVES)
        if legal(rules, state, move):
            return int(move)
    chosen, count = -1, 0
    for move in range(MOVES):
        if legal(rules, state, move):
            count += 1
            chosen = move if draw_below(work, count) == 0 else chosen
    return chosen


def encode_states(address: int, states: int, count: int) -> int:
    """Fill the first rows with the inputs for a whole row of states, all of which must be unfinished."""
    work = workspace_at(address)
    raised = each_lane(_encode_lane, (load(RULES, work.rules), states, work.rows))
    not_finite = lanes_set(work.rows - ROW) & (1 << count) - 1
    if raised or not_finite:
        work.fault = work.fault or layout.GAME_FAILED
        work.position = states + (raised - 1 if raised else lowest_bit(not_finite)) * STATE_BYTES
    return 0


def _encode_lane(lane: int, rules: object, states: int, rows: int) -> None:
    floats(rows)[lane - LANES] = 0
    unrolled(_encode_feature, FEATURES, (rules, load_from(STATE, states, lane * (STATE_BYTES // 8)), rows, lane))


def _encode_feature(feature: int, rules: object, state: State, rows: int, lane: int) -> None:
    """Write one input, and mark the row before the first if it is not finite. For an int the test folds away."""
    value = np.float32(encode(rules, state, feature))
    floats(rows)[feature * LANES + lane] = value
    floats(rows)[lane - LANES] = floats(rows)[lane - LANES] if abs(value) < np.float32(np.inf) else np.float32(1)
