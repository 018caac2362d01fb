"""Monte Carlo tree search for states that are tuples of ints: UCT with random playouts, and MCTS-Solver.

Each node keeps its state, which makes this several times as fast as the general search in `tree.py`.

Results that are certain are also passed up the tree, so a move that is known to lose is never tried again, and the
search ends as soon as the root is proven.
"""

import functools

import numpy as np

from evo.jit.addresses import call, ints, peek
from evo.jit.compiling import rewriter
from evo.jit.injection import injected
from evo.search import intrinsics, layout
from evo.search.intrinsics import child_at, copy_state, draw_below, node_at, policy_at, turn_at, workspace_at
from evo.search.layout import CHILD_BYTES, NODE_BYTES, PolicyRecord, TreeNode, WorkspaceRecord
from evo.search.tree import DRAWN, LOST, MAX, MAX_ROBUST, SECURE, UNPROVEN, WON
from sims import math
from sims.game import FIRST_WINS, PLAYING, SECOND_WINS

_UNTRIED, _NEVER = np.float32(1e9), np.float32(-1e9)
_SIMULATIONS_BETWEEN_CLOCK_READS = 256

log = injected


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
        _init_node(work.tree, 0, -1, UNPROVEN, 0)
        copy_state(work.tree + NODE_BYTES, work.states + lane * work.state_bytes, work.state_bytes)
        work.tree_end = work.tree + NODE_BYTES + work.state_bytes
        work.seed = turn.seed
        ints(work.moves)[lane] = _search(address, turn.ply, turn.seat)
    return 0


def _search(address: int, ply: int, seat: int) -> int:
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
        _simulate(address, ply, seat)
        work.nodes += 1
        reads_clock = deadline and work.nodes < budget and work.nodes % _SIMULATIONS_BETWEEN_CLOCK_READS == 0
        if reads_clock and call(policy.clock, 0, 0, 0) >= deadline:
            budget = work.nodes


def _simulate(address: int, ply: int, seat: int) -> None:
    """Walk down to a node that is new, proven or has no room to grow, and play on from it."""
    work = workspace_at(address)
    policy, at = policy_at(work.policy), work.tree
    while node_at(at).proof == UNPROVEN:
        if node_at(at).count:
            at, ply = _select(work, policy, node_at(at)), ply + 1
            seat = seat if node_at(at).again else 1 - seat
        elif (node_at(at).visits == 0 and at != work.tree) or not _expand(address, at, seat):
            break
    if node_at(at).proof == UNPROVEN:
        _back_up(work, at, _points(call(policy.playout, address, at + NODE_BYTES, ply), seat))
    else:
        _back_up(work, at, _across(node_at(at), node_at(at).proof))


def _across(node: TreeNode, points: int) -> int:
    """Return the points of the side that moved to a node from those of the side to move there, or the reverse."""
    return points if node.again else WON - points


def _points(outcome: int, seat: int) -> int:
    first = WON if outcome == FIRST_WINS else LOST if outcome == SECOND_WINS else DRAWN
    return WON - first if seat else first


def _init_node(at: int, parent: int, move: int, proof: int, again: int) -> None:
    node = node_at(at)
    node.parent, node.move, node.proof, node.count, node.visits, node.points = parent, move, proof, 0, 0, 0
    node.mean, node.spread, node.prior, node.again = _NEVER if proof == LOST else _UNTRIED, 0, 1, again


def _expand(address: int, at: int, seat: int) -> bool:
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
                child.rank += other.value >= child.value
                other.rank += other.value < child.value
        else:
            other = child_at(work.frames + draw_below(work, index + 1) * (CHILD_BYTES + size))
            child.rank = other.rank
            other.rank = index
    for index in range(count):
        source = work.frames + index * (CHILD_BYTES + size)
        child = child_at(source)
        target = node.children + child.rank * (NODE_BYTES + size)
        proof = UNPROVEN if child.outcome == PLAYING else _points(child.outcome, seat)
        _init_node(target, at, child.move, proof, child.again)
        copy_state(target + NODE_BYTES, source + CHILD_BYTES, size)
        if policy.rate:  # An evolved network's outputs have no scale, so only their ranks count. The mean is 1.
            node_at(target).prior = count / harmonic / (child.rank + 1)
    _prove(work, node)
    return True


def _bonus(policy: PolicyRecord, node: TreeNode) -> np.float32:
    return np.float32(policy.exploration) * np.sqrt(log(np.float32(max(node.visits, 1))))


def _select(work: WorkspaceRecord, policy: PolicyRecord, node: TreeNode) -> int:
    bonus, best, highest = _bonus(policy, node), node.children, _NEVER
    for index in range(node.count):
        at = node.children + index * (NODE_BYTES + work.state_bytes)
        bound = node_at(at).mean + bonus * node_at(at).spread
        best, highest = (at, bound) if bound > highest else (best, highest)
    return int(best)


def _prove(work: WorkspaceRecord, node: TreeNode) -> None:
    """Prove a node if it has one winning reply, or if all its replies are proven."""
    best, all_proven = LOST, True
    for index in range(node.count):
        proof = node_at(node.children + index * (NODE_BYTES + work.state_bytes)).proof
        best, all_proven = max(best, proof), all_proven & (proof != UNPROVEN)
    if all_proven or best == WON:
        node.proof = _across(node, best)


def _back_up(work: WorkspaceRecord, at: int, points: int) -> None:
    """Count a simulation from a node up to the root. `points` are those of the side to move at that node."""
    while at:
        node = node_at(at)
        points = _across(node, points)
        node.visits += 1
        node.points += points
        visits = np.float32(node.visits)
        node.mean, node.spread = np.float32(node.points) / (visits + visits), node.prior / np.sqrt(visits)
        if node.proof != UNPROVEN:
            node.mean = _NEVER if node.proof == LOST else node.proof / 2
            node.spread = 0 if node.proof == LOST else node.spread
            if node.parent:
                _prove(work, node_at(node.parent))
        at = node.parent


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
