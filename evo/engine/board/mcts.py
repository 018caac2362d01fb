"""Monte Carlo tree search: UCT with random playouts, and MCTS-Solver.

Results that are certain are also passed up the tree, so a move that is known to lose is never tried again, and the
search ends as soon as the root is proven.
"""

import functools
from typing import Any

import numpy as np

from evo.engine.board import intrinsics, layout
from evo.engine.board.intrinsics import child_at, copy_state, draw_below, node_at, policy_at, turn_at, workspace_at
from evo.engine.board.layout import CHILD_BYTES, NODE_BYTES, UNPROVEN, Node, PolicyRecord, WorkspaceRecord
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
    """Return the address of a policy's `choose`."""
    copies = rewriter()
    function = copies.function(math.log)
    return intrinsics.templates_of(__name__, copies.fingerprint, log=function).routine(_choose).address


def _choose(address: int, count: int, _: int) -> int:
    work = workspace_at(address)
    work.ordered = 0
    for lane in range(count):
        turn = turn_at(work.turns + lane * layout.TURN_BYTES)
        work.random_state = intrinsics.scramble(turn.seed << 16 ^ turn.ply ^ 0x5EED << 48) | 1
        _init_node(work.tree, 0, -1, UNPROVEN)
        copy_state(work.tree + NODE_BYTES, work.states + lane * work.state_bytes, work.state_bytes)
        work.tree_end = work.tree + NODE_BYTES + work.state_bytes
        ints(work.moves)[lane] = _search(address, turn.ply)
    return 0


def _search(address: int, ply: int) -> int:
    work = workspace_at(address)
    policy, root = policy_at(work.policy), node_at(work.tree)
    deadline = call(policy.clock, 0, 0, 0) + policy.nanoseconds if policy.nanoseconds else 0
    budget, work.nodes = policy.simulations, 0
    while True:
        if peek(work.stop):
            work.fault = layout.STOPPED
        if work.fault:
            return 0
        if work.nodes >= budget or root.proof != UNPROVEN:
            move = _final_move(work, policy, policy.final)
            cap = policy.cap if policy.cap else 2 * budget
            if policy.final != MAX_ROBUST or root.proof != UNPROVEN or work.nodes >= cap:
                return int(move)
            if move == _final_move(work, policy, MAX):
                return int(move)
        _simulate(address, ply)
        work.nodes += 1
        reads_clock = deadline and work.nodes < budget and work.nodes % _SIMULATIONS_BETWEEN_CLOCK_READS == 0
        if reads_clock and call(policy.clock, 0, 0, 0) >= deadline:
            budget = work.nodes


def _simulate(address: int, ply: int) -> None:
    """Walk down to a node that is new, proven or has no room to grow, and play on from it."""
    work = workspace_at(address)
    policy, at = policy_at(work.policy), work.tree
    while node_at(at).proof == UNPROVEN:
        if node_at(at).count:
            at, ply = _select(work, policy, node_at(at)), ply + 1
        elif (node_at(at).visits == 0 and at != work.tree) or not _expand(address, at, ply):
            break
    points = node_at(at).proof
    if points == UNPROVEN:
        points = _points(call(policy.playout, address, at + NODE_BYTES, ply), ply - 1)
    _back_up(work, at, points)


def _points(outcome: int, ply: int) -> int:
    """Return the points of the side that moves at `ply`."""
    first = WON if outcome == FIRST_WINS else LOST if outcome == SECOND_WINS else DRAWN
    return WON - first if ply & 1 else first


def _init_node(at: int, parent: int, move: int, proof: int) -> None:
    node = node_at(at)
    node.parent, node.move, node.proof, node.count, node.visits, node.points = parent, move, proof, 0, 0, 0
    node.mean, node.spread, node.prior = _NEVER if proof == LOST else _UNTRIED, 0, 1


def _expand(address: int, at: int, ply: int) -> bool:
    """Give a node its children, in the order in which they get their first try: the prior's, or at random."""
    work, node = workspace_at(address), node_at(at)
    policy, size = policy_at(work.policy), work.state_bytes
    count = call(policy.expand, address, at + NODE_BYTES, work.frames)
    if count == 0 or work.tree_end + count * (NODE_BYTES + size) > work.tree + policy.tree_bytes:
        return False
    node.children, node.count = work.tree_end, count
    work.tree_end += count * (NODE_BYTES + size)
    if policy.rate:
        work.parent = at + NODE_BYTES
        call(policy.rate, address, work.frames, count)
    harmonic = 0.0
    for index in range(count):
        child = child_at(work.frames + index * (CHILD_BYTES + size))
        if policy.rate:
            harmonic += 1 / (index + 1)
            child.value, child.rank = child.value if child.value == child.value else 0.0, 0
            for before in range(index):
                other = child_at(work.frames + before * (CHILD_BYTES + size))
                child.rank += other.value <= child.value
                other.rank += other.value > child.value
        else:
            other = child_at(work.frames + draw_below(work, index + 1) * (CHILD_BYTES + size))
            child.rank = other.rank
            other.rank = index
    for index in range(count):
        source = work.frames + index * (CHILD_BYTES + size)
        child = child_at(source)
        target = node.children + child.rank * (NODE_BYTES + size)
        _init_node(target, at, child.move, UNPROVEN if child.outcome == PLAYING else _points(child.outcome, ply))
        copy_state(target + NODE_BYTES, source + CHILD_BYTES, size)
        if policy.rate:  # An evolved network's outputs have no scale, so only their ranks count. The mean is 1.
            node_at(target).prior = count / harmonic / (child.rank + 1)
    _prove(work, node)
    return True


def _bonus(policy: PolicyRecord, node: Node) -> np.float32:
    return np.float32(policy.exploration) * np.sqrt(log(np.float32(max(node.visits, 1))))


def _select(work: WorkspaceRecord, policy: PolicyRecord, node: Node) -> int:
    bonus, best, highest = _bonus(policy, node), node.children, _NEVER
    for index in range(node.count):
        at = node.children + index * (NODE_BYTES + work.state_bytes)
        bound = node_at(at).mean + bonus * node_at(at).spread
        best, highest = (at, bound) if bound > highest else (best, highest)
    return int(best)


def _prove(work: WorkspaceRecord, node: Node) -> None:
    """Prove a node if it has one winning reply, or if all its replies are proven."""
    best, all_proven = LOST, True
    for index in range(node.count):
        proof = node_at(node.children + index * (NODE_BYTES + work.state_bytes)).proof
        best, all_proven = max(best, proof), all_proven & (proof != UNPROVEN)
    if all_proven or best == WON:
        node.proof = WON - best


def _back_up(work: WorkspaceRecord, at: int, points: int) -> None:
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
                _prove(work, node_at(node.parent))
        at, points = node.parent, WON - points


def _final_move(work: WorkspaceRecord, policy: PolicyRecord, rule: int) -> int:
    """Return the move that the rule prefers, but a proven win before and a proven loss after any other."""
    root = node_at(work.tree)
    move, best = -1, (-2, 0.0, 0.0)
    for index in range(root.count):
        node = node_at(root.children + index * (NODE_BYTES + work.state_bytes))
        visits, mean = np.float64(node.visits), np.float64(node.mean) if node.visits else -1e9
        standing = 1 if node.proof == WON else -1 if node.proof == LOST else 0
        if rule == SECURE and node.visits and node.proof == UNPROVEN:
            mean -= _bonus(policy, root) / np.sqrt(visits)
        merit = (standing, mean, visits) if rule in (MAX, SECURE) else (standing, visits, mean)
        if merit > best:
            move, best = node.move, merit
    return move
