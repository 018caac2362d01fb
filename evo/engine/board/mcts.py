"""Monte Carlo tree search: UCT with random playouts.

Results that are certain are also passed up the tree, so a move that is known to lose is never tried again, and the
search ends as soon as the root is settled.
"""

import functools
from typing import Any

import numpy as np

from evo.engine.board import native
from evo.engine.board.layout import CHILD_BYTES, NODE_BYTES, STOPPED, TICKET_BYTES, UNPROVEN
from evo.engine.board.native import child_at, copy_state, desk_at, draw_below, node_at, player_at, scramble, ticket_at
from evo.jit.addresses import call, ints, peek
from evo.jit.compiling import rewriter
from sims import math
from sims.game import FIRST_WINS, PLAYING, SECOND_WINS

MAX, ROBUST, MAX_ROBUST, SECURE = range(4)  # in the order of `evo.players.search.FINAL_MOVES`
LOST, DRAWN, WON = range(3)  # points
_UNTRIED, _NEVER = np.float32(1e9), np.float32(-1e9)
_SIMULATIONS_BETWEEN_CLOCK_READS = 256

log: Any = None  # injected


@functools.cache
def choose_routine() -> int:
    copies = rewriter()
    function = copies.function(math.log)
    templates = native.templates(__name__, copies.fingerprint, log=function)
    templates.helpers(_points, _plant, _bonus, _prove, _grow, _select, _back_up, _simulate, _final_move, _search)
    return templates.routine(_choose).address


def _choose(address: int, count: int, _: int) -> int:
    desk = desk_at(address)
    desk.ordered = 0
    for lane in range(count):
        ticket = ticket_at(desk.tickets + lane * TICKET_BYTES)
        desk.chance = scramble(ticket.seed << 16 ^ ticket.ply ^ 0x5EED << 48) | 1
        _plant(desk.tree, 0, -1, UNPROVEN)
        copy_state(desk.tree + NODE_BYTES, desk.states + lane * desk.state_bytes, desk.state_bytes)
        desk.tree_end = desk.tree + NODE_BYTES + desk.state_bytes
        ints(desk.moves)[lane] = _search(address, ticket.ply)
    return 0


def _search(address: int, ply: int) -> int:
    desk = desk_at(address)
    player, root = player_at(desk.player), node_at(desk.tree)
    deadline = call(player.clock, 0, 0, 0) + player.nanoseconds if player.nanoseconds else 0
    budget, desk.visited = player.simulations, 0
    while True:
        if peek(desk.stop):
            desk.fault = STOPPED
        if desk.fault:
            return 0
        if desk.visited >= budget or root.proof != UNPROVEN:
            move = _final_move(desk, player, player.final)
            cap = player.cap if player.cap else 2 * budget
            if player.final != MAX_ROBUST or root.proof != UNPROVEN or desk.visited >= cap:
                return int(move)
            if move == _final_move(desk, player, MAX):
                return int(move)
        _simulate(address, ply)
        desk.visited += 1
        reads_clock = deadline and desk.visited < budget and desk.visited % _SIMULATIONS_BETWEEN_CLOCK_READS == 0
        if reads_clock and call(player.clock, 0, 0, 0) >= deadline:
            budget = desk.visited


def _simulate(address: int, ply: int) -> None:
    """Walk down to a node that is new, settled or has no room to grow, and play on from it."""
    desk = desk_at(address)
    player, at = player_at(desk.player), desk.tree
    while node_at(at).proof == UNPROVEN:
        if node_at(at).count:
            at, ply = _select(desk, player, node_at(at)), ply + 1
        elif (node_at(at).visits == 0 and at != desk.tree) or not _grow(address, at, ply):
            break
    points = node_at(at).proof
    if points == UNPROVEN:
        points = _points(call(player.playout, address, at + NODE_BYTES, ply), ply - 1)
    _back_up(desk, at, points)


def _points(outcome: int, ply: int) -> int:
    """For the side that moves at `ply`."""
    first = WON if outcome == FIRST_WINS else LOST if outcome == SECOND_WINS else DRAWN
    return WON - first if ply & 1 else first


def _plant(at: int, parent: int, move: int, proof: int) -> None:
    node = node_at(at)
    node.parent, node.move, node.proof, node.count, node.visits, node.points = parent, move, proof, 0, 0, 0
    node.mean, node.spread, node.prior = _NEVER if proof == LOST else _UNTRIED, 0, 1


def _grow(address: int, at: int, ply: int) -> bool:
    """Give a node its children, in the order in which they get their first try: the prior's, or at random."""
    desk, node = desk_at(address), node_at(at)
    player, size = player_at(desk.player), desk.state_bytes
    count = call(player.expand, address, at + NODE_BYTES, desk.frames)
    if count == 0 or desk.tree_end + count * (NODE_BYTES + size) > desk.tree + player.tree_bytes:
        return False
    node.children, node.count = desk.tree_end, count
    desk.tree_end += count * (NODE_BYTES + size)
    if player.rate:
        desk.parent = at + NODE_BYTES
        call(player.rate, address, desk.frames, count)
    harmonic = 0.0
    for index in range(count):
        child = child_at(desk.frames + index * (CHILD_BYTES + size))
        if player.rate:
            harmonic += 1 / (index + 1)
            child.value, child.rank = child.value if child.value == child.value else 0.0, 0
            for before in range(index):
                other = child_at(desk.frames + before * (CHILD_BYTES + size))
                child.rank += other.value <= child.value
                other.rank += other.value > child.value
        else:
            other = child_at(desk.frames + draw_below(desk, index + 1) * (CHILD_BYTES + size))
            child.rank = other.rank
            other.rank = index
    for index in range(count):
        source = desk.frames + index * (CHILD_BYTES + size)
        child = child_at(source)
        target = node.children + child.rank * (NODE_BYTES + size)
        _plant(target, at, child.move, UNPROVEN if child.outcome == PLAYING else _points(child.outcome, ply))
        copy_state(target + NODE_BYTES, source + CHILD_BYTES, size)
        if player.rate:  # An evolved network's outputs have no scale, so only their ranks count. The mean is 1.
            node_at(target).prior = count / harmonic / (child.rank + 1)
    _prove(desk, node)
    return True


def _bonus(player: Any, node: Any) -> Any:
    return np.float32(player.exploration) * np.sqrt(log(np.float32(max(node.visits, 1))))


def _select(desk: Any, player: Any, node: Any) -> int:
    bonus, best, highest = _bonus(player, node), node.children, _NEVER
    for index in range(node.count):
        at = node.children + index * (NODE_BYTES + desk.state_bytes)
        bound = node_at(at).mean + bonus * node_at(at).spread
        best, highest = (at, bound) if bound > highest else (best, highest)
    return int(best)


def _prove(desk: Any, node: Any) -> None:
    """A node is settled by one winning reply, or when all its replies are."""
    best, all_settled = LOST, True
    for index in range(node.count):
        proof = node_at(node.children + index * (NODE_BYTES + desk.state_bytes)).proof
        best, all_settled = max(best, proof), all_settled & (proof != UNPROVEN)
    if all_settled or best == WON:
        node.proof = WON - best


def _back_up(desk: Any, at: int, points: int) -> None:
    while at:
        node = node_at(at)
        node.visits += 1
        node.points += points
        visits = np.float32(node.visits)
        node.mean, node.spread = np.float32(node.points) / (visits + visits), node.prior / np.sqrt(visits)
        if node.proof != UNPROVEN:
            node.mean = _NEVER if node.proof == LOST else node.proof / 2
            node.spread = 0 if node.proof == LOST else node.spread
            if node.parent:
                _prove(desk, node_at(node.parent))
        at, points = node.parent, WON - points


def _final_move(desk: Any, player: Any, rule: int) -> int:
    """A sure win comes before, and a sure loss after, whatever the rule prefers. Visits and mean break its ties."""
    root = node_at(desk.tree)
    move, best = -1, (-2, 0.0, 0.0)
    for index in range(root.count):
        node = node_at(root.children + index * (NODE_BYTES + desk.state_bytes))
        visits, mean = np.float64(node.visits), np.float64(node.mean) if node.visits else -1e9
        standing = 1 if node.proof == WON else -1 if node.proof == LOST else 0
        if rule == SECURE and node.visits and node.proof == UNPROVEN:
            mean -= _bonus(player, root) / np.sqrt(visits)
        merit = (standing, mean, visits) if rule in (MAX, SECURE) else (standing, visits, mean)
        if merit > best:
            move, best = node.move, merit
    return move
