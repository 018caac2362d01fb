"""Minimax and alpha-beta, as one depth-first search that may or may not prune.

Pruning never changes the value or the move. A remembered value is used only at the depth that it was searched to,
or deeper if no evaluation went into it, and among equal moves the first in the game's order wins.
"""

import functools
from typing import Any

import numpy as np

from evo.engine.board import native
from evo.engine.board.layout import (
    CHILD_BYTES,
    ENTRY_BYTES,
    FRAME_BYTES,
    MAX_EVALUATION,
    SPENT,
    STOPPED,
    TICKET_BYTES,
    WIN,
)
from evo.engine.board.native import child_at, desk_at, entry_at, frame_at, player_at, scramble, ticket_at
from evo.jit.addresses import call, ints, peek
from sims.game import FIRST_WINS, PLAYING, SECOND_WINS

EXACT, AT_LEAST, AT_MOST = range(3)
_FIRST, _TRIED = 1 << 60, -(1 << 62)  # ranks beyond any priority


@functools.cache
def routines() -> tuple[int, int]:
    """The addresses of a player's `choose` and `search`."""
    templates = native.templates(__name__)
    templates.helpers(_ending, _entry, _recall, _remember, _rank, _next_child, _try_children)
    return templates.routine(_choose).address, templates.routine(_search).address


def _choose(address: int, count: int, _: int) -> int:
    desk = desk_at(address)
    player, root = player_at(desk.player), frame_at(desk.frames)
    for lane in range(count):
        root.ply, root.height, root.move = ticket_at(desk.tickets + lane * TICKET_BYTES).ply, 0, -1
        desk.stamp, desk.visited = desk.stamp + 1, 1
        deepest = max(1, min(player.depth, desk.longest - root.ply))
        # Deepening by two keeps the same side moving last, so one round's best moves suit the next.
        root.depth = 2 - deepest % 2 if player.prunes else deepest
        while root.depth <= deepest:
            root.alpha, root.beta = -2 * WIN, 2 * WIN
            call(player.search, address, desk.frames, desk.states + lane * desk.state_bytes)
            if desk.fault:
                return 0
            ints(desk.moves)[lane] = root.move
            desk.value, desk.depth, desk.sure = root.value, root.depth, root.sure
            if root.sure:
                break
            root.depth += 2
    return 0


def _search(address: int, frame_address: int, state: int) -> int:
    """Sets the frame's value (a bound, if outside alpha and beta), its move, and whether deeper search would agree."""
    desk, frame = desk_at(address), frame_at(frame_address)
    player = player_at(desk.player)
    if peek(desk.stop) or desk.visited > desk.allowance:
        desk.fault = SPENT if desk.visited > desk.allowance else STOPPED
        return 0
    remembers = player.prunes and frame.height > 0 and frame.depth > 1
    if player.prunes:
        soonest = WIN - frame.height - 1
        if frame.alpha >= soonest or frame.beta <= -soonest:
            frame.value, frame.sure = soonest if frame.alpha >= soonest else -soonest, 1
            return 0
    if remembers and _recall(desk, player, frame):
        return 0
    desk.ordered = frame.depth > 1 or frame.height == 0
    count = call(player.expand, address, state, frame_address + FRAME_BYTES)
    if frame.depth == 1 and player.rate:
        call(player.rate, address, frame_address + FRAME_BYTES, count)
    _try_children(address, frame_address, count)
    bound = AT_LEAST if frame.value >= frame.beta else AT_MOST if frame.value <= frame.alpha else EXACT
    if abs(frame.value) > MAX_EVALUATION and bound != (AT_MOST if frame.value > 0 else AT_LEAST):
        frame.sure = 1
    if remembers:
        _remember(desk, player, frame, bound)
    return 0


def _try_children(address: int, frame_address: int, count: int) -> None:
    desk, frame = desk_at(address), frame_at(frame_address)
    player, below = player_at(desk.player), frame_at(frame_address + desk.frame_bytes)
    children, stride, ordered = frame_address + FRAME_BYTES, CHILD_BYTES + desk.state_bytes, desk.ordered
    if ordered:
        _rank(frame, children, count, stride)
    frame.value, frame.sure, priority = -2 * WIN, 1, 0
    for index in range(count):
        at = _next_child(children, count, stride) if ordered else children + index * stride
        child = child_at(at)
        if frame.height == 0 and desk.only and desk.only != child.move + 1:
            continue
        desk.visited += 1
        earlier = child.priority > priority or (child.priority == priority and child.move < frame.move)
        takes_ties = frame.height == 0 and earlier
        if child.outcome != PLAYING:
            value, sure = _ending(child, frame) * (WIN - frame.height - 1), 1
        elif frame.depth == 1:
            value = 0.0 if child.value != child.value else min(MAX_EVALUATION, max(-MAX_EVALUATION, -child.value))
            value, sure = np.float64(np.float32(value)), 0
        else:
            alpha = max(frame.alpha, frame.value) if player.prunes else frame.alpha
            alpha -= abs(alpha) * 1e-9 + 1e-50 if takes_ties else 0.0  # less than any gap between float32 values
            below.alpha, below.beta, below.key, below.move = -frame.beta, -alpha, child.key, -1
            below.ply, below.height, below.depth = frame.ply + 1, frame.height + 1, frame.depth - 1
            call(player.search, address, frame_address + desk.frame_bytes, at + CHILD_BYTES)
            value, sure = -below.value, below.sure
        if desk.fault:
            break
        frame.sure &= sure
        if value > frame.value or (takes_ties and value == frame.value):
            frame.value, frame.move, priority = value, child.move, child.priority
        if value >= frame.beta:
            frame.sure = sure
            break


def _ending(child: Any, frame: Any) -> int:
    """1 if this move wins the game, -1 if it loses it, and otherwise 0."""
    first = 1 if child.outcome == FIRST_WINS else -1 if child.outcome == SECOND_WINS else 0
    return -first if frame.ply & 1 else first


def _rank(frame: Any, children: int, count: int, stride: int) -> None:
    """A win first, then the best move of the last visit, then the game's order."""
    for index in range(count):
        child = child_at(children + index * stride)
        child.rank = 2 * _FIRST if _ending(child, frame) > 0 else _FIRST if child.move == frame.move else child.priority


def _next_child(children: int, count: int, stride: int) -> int:
    """Picked one at a time, as a cut-off usually comes before a sort would pay."""
    best, rank = children, _TRIED
    for index in range(count):
        at = children + index * stride
        if child_at(at).rank > rank:
            best, rank = at, child_at(at).rank
    child_at(best).rank = _TRIED
    return best


def _entry(desk: Any, player: Any, frame: Any) -> tuple[int, int]:
    """The address of the position's slot, and a mark that no other search uses, so the table is never cleared."""
    bits = scramble(frame.key)
    slot = (bits ^ frame.ply & 1) & player.last_entry
    return desk.entries + slot * ENTRY_BYTES, bits ^ scramble(2 * desk.stamp + (frame.ply & 1))


def _recall(desk: Any, player: Any, frame: Any) -> bool:
    slot, check = _entry(desk, player, frame)
    entry = entry_at(slot)
    if entry.check != check:
        return False
    frame.move, value = entry.move, np.float64(entry.value)
    if abs(value) > MAX_EVALUATION:
        value -= frame.height if value > 0 else -frame.height
    if entry.depth != frame.depth and not (entry.sure and entry.depth < frame.depth):
        return False
    frame.value, frame.sure = value, entry.sure
    return bool(entry.bound == EXACT or (value >= frame.beta if entry.bound == AT_LEAST else value <= frame.alpha))


def _remember(desk: Any, player: Any, frame: Any, bound: int) -> None:
    """A win's distance is kept from this position, which may come up again at another height."""
    slot, check = _entry(desk, player, frame)
    entry = entry_at(slot)
    value = frame.value
    if abs(value) > MAX_EVALUATION:
        value += frame.height if value > 0 else -frame.height
    entry.check, entry.value, entry.depth = check, value, frame.depth
    entry.move, entry.bound, entry.sure = frame.move, bound, frame.sure
