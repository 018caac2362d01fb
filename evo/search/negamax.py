"""Minimax and alpha-beta, as one depth-first search that may or may not prune.

Pruning never changes the value or the move. A value in the transposition table is used only at the depth that it was
searched to, or deeper if no evaluation went into it, and among equal moves the first in the game's order wins.
"""

import functools

import numpy as np

from evo.jit.addresses import call, ints, peek
from evo.search import intrinsics, layout
from evo.search.intrinsics import child_at, entry_at, frame_at, policy_at, scramble, turn_at, workspace_at
from evo.search.layout import CHILD_BYTES, FRAME_BYTES, MAX_EVALUATION, WIN, PolicyRecord, SearchFrame, WorkspaceRecord
from sims.game import FIRST_WINS, PLAYING, SECOND_WINS

EXACT, AT_LEAST, AT_MOST = range(3)
_FIRST, _TRIED = 1 << 60, -(1 << 62)  # ranks beyond any priority


@functools.cache
def routines() -> tuple[int, int]:
    """Return the addresses of a policy's `choose` and `search`."""
    templates = intrinsics.templates_of(__name__)
    return templates.routine(_choose).address, templates.routine(_search).address


def _choose(address: int, count: int, _: int) -> int:
    work = workspace_at(address)
    policy, root = policy_at(work.policy), frame_at(work.frames)
    for lane in range(count):
        turn = turn_at(work.turns + lane * layout.TURN_BYTES)
        root.seat, root.height, root.move, work.seed = turn.seat, 0, -1, turn.seed
        work.search_number, work.nodes = work.search_number + 1, 1
        deepest = max(1, min(policy.depth, work.longest - turn.ply))
        # Deepening by two mostly keeps the same side moving last, so one round's best moves suit the next.
        root.depth = 2 - deepest % 2 if policy.prunes else deepest
        while root.depth <= deepest:
            root.alpha, root.beta = -2 * WIN, 2 * WIN
            call(policy.search, address, work.frames, work.states + lane * work.state_bytes)
            if work.fault:
                return 0
            ints(work.moves)[lane] = root.move
            work.value, work.depth, work.proven = root.value, root.depth, root.proven
            if root.proven:
                break
            root.depth += 2
    return 0


def _search(address: int, frame_address: int, state: int) -> int:
    """Set the frame's value (a bound, if outside alpha and beta), its move, and whether it is proven."""
    work, frame = workspace_at(address), frame_at(frame_address)
    policy = policy_at(work.policy)
    if peek(work.stop) or work.nodes > work.node_limit:
        work.fault = layout.OUT_OF_NODES if work.nodes > work.node_limit else layout.STOPPED
        return 0
    uses_table = policy.prunes and frame.height > 0 and frame.depth > 1
    if policy.prunes:
        soonest = WIN - frame.height - 1
        if frame.alpha >= soonest or frame.beta <= -soonest:
            frame.value, frame.proven = soonest if frame.alpha >= soonest else -soonest, 1
            return 0
    if uses_table and _probe(work, policy, frame):
        return 0
    work.ordered = frame.depth > 1 or frame.height == 0
    count = call(policy.expand, address, state, frame_address + FRAME_BYTES)
    if frame.depth == 1 and policy.rate and count:
        call(policy.rate, address, frame_address + FRAME_BYTES, count)
    _try_children(address, frame_address, count)
    bound = AT_LEAST if frame.value >= frame.beta else AT_MOST if frame.value <= frame.alpha else EXACT
    if abs(frame.value) > MAX_EVALUATION and bound != (AT_MOST if frame.value > 0 else AT_LEAST):
        frame.proven = 1
    if uses_table:
        _store(work, policy, frame, bound)
    return 0


def _try_children(address: int, frame_address: int, count: int) -> None:
    work, frame = workspace_at(address), frame_at(frame_address)
    policy, below = policy_at(work.policy), frame_at(frame_address + work.frame_bytes)
    children, stride, ordered = frame_address + FRAME_BYTES, CHILD_BYTES + work.state_bytes, work.ordered
    if ordered:
        _rank(frame, children, count, stride)
    frame.value, frame.proven, priority = -2 * WIN, 1, 0
    for index in range(count):
        at = _next_child(children, count, stride) if ordered else children + index * stride
        child = child_at(at)
        if frame.height == 0 and work.only_move >= 0 and work.only_move != child.move:
            continue
        work.nodes += 1
        earlier = child.priority > priority or (child.priority == priority and child.move < frame.move)
        takes_ties = frame.height == 0 and earlier
        if child.outcome != PLAYING:
            value, proven = _ending(child, frame) * (WIN - frame.height - 1), 1
        elif frame.depth == 1:
            value = 0.0 if child.value != child.value else min(MAX_EVALUATION, max(-MAX_EVALUATION, child.value))
            value, proven = np.float64(np.float32(value)), 0
        else:
            alpha = max(frame.alpha, frame.value) if policy.prunes else frame.alpha
            alpha -= abs(alpha) * 1e-9 + 1e-50 if takes_ties else 0.0  # less than any gap between float32 values
            below.alpha, below.beta = (alpha, frame.beta) if child.again else (-frame.beta, -alpha)
            below.seat, below.key, below.move = frame.seat if child.again else 1 - frame.seat, child.key, -1
            below.height, below.depth = frame.height + 1, frame.depth - 1
            call(policy.search, address, frame_address + work.frame_bytes, at + CHILD_BYTES)
            value, proven = below.value if child.again else -below.value, below.proven
        if work.fault:
            break
        frame.proven &= proven
        if value > frame.value or (takes_ties and value == frame.value):
            frame.value, frame.move, priority = value, child.move, child.priority
        if value >= frame.beta:
            frame.proven = proven
            break


def _ending(child: layout.Child, frame: SearchFrame) -> int:
    """Return 1 if this move wins the game, -1 if it loses it, and otherwise 0."""
    first = 1 if child.outcome == FIRST_WINS else -1 if child.outcome == SECOND_WINS else 0
    return -first if frame.seat else first


def _rank(frame: SearchFrame, children: int, count: int, stride: int) -> None:
    """Rank a win first, then the best move of the last visit, then the game's order."""
    for index in range(count):
        child = child_at(children + index * stride)
        child.rank = 2 * _FIRST if _ending(child, frame) > 0 else _FIRST if child.move == frame.move else child.priority


def _next_child(children: int, count: int, stride: int) -> int:
    """Return the best child not yet tried. A cut-off usually comes before a sort would pay."""
    best, rank = children, _TRIED
    for index in range(count):
        at = children + index * stride
        if child_at(at).rank > rank:
            best, rank = at, child_at(at).rank
    child_at(best).rank = _TRIED
    return best


def _entry(work: WorkspaceRecord, policy: PolicyRecord, frame: SearchFrame) -> tuple[int, int]:
    """Return the position's slot, and a mark that no other search uses, so that the table needs no clearing."""
    bits = scramble(frame.key)
    slot = (bits ^ frame.seat) & policy.table_mask
    return work.entries + slot * layout.ENTRY_BYTES, bits ^ scramble(2 * work.search_number + frame.seat)


def _probe(work: WorkspaceRecord, policy: PolicyRecord, frame: SearchFrame) -> bool:
    slot, check = _entry(work, policy, frame)
    entry = entry_at(slot)
    if entry.check != check:
        return False
    frame.move, value = entry.move, np.float64(entry.value)
    if abs(value) > MAX_EVALUATION:
        value -= frame.height if value > 0 else -frame.height
    if entry.depth != frame.depth and not (entry.proven and entry.depth < frame.depth):
        return False
    frame.value, frame.proven = value, entry.proven
    return bool(entry.bound == EXACT or (value >= frame.beta if entry.bound == AT_LEAST else value <= frame.alpha))


def _store(work: WorkspaceRecord, policy: PolicyRecord, frame: SearchFrame, bound: int) -> None:
    """Store the frame, with a win's distance counted from here: the position may come up at another height."""
    slot, check = _entry(work, policy, frame)
    entry = entry_at(slot)
    value = frame.value
    if abs(value) > MAX_EVALUATION:
        value += frame.height if value > 0 else -frame.height
    entry.check, entry.value, entry.depth = check, value, frame.depth
    entry.move, entry.bound, entry.proven = frame.move, bound, frame.proven
