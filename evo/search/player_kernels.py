"""Small routines that serve every game: a network's ratings of moves and positions, and the baseline players."""

import functools
from collections.abc import Callable
from typing import Any

from evo.jit.addresses import call, floats, ints, longs
from evo.jit.compiling import rewriter
from evo.jit.lanes import LANES
from evo.search.intrinsics import child_at, copy_state, policy_at, templates_of, turn_at, workspace_at
from evo.search.layout import CHILD_BYTES, TURN_BYTES
from sims import draws
from sims.game import PLAYING

noise: Any = None  # injected


@functools.cache
def compiled(template: Callable[[int, int, int], int]) -> int:
    """Return the address of one of the routines below."""
    copies = rewriter()
    function = copies.function(draws.noise)
    return templates_of(__name__, copies.fingerprint, noise=function).routine(template).address


def rate_positions(address: int, children: int, count: int) -> int:
    """Value each unfinished child by the network's one output, which is for the side to move there."""
    work = workspace_at(address)
    policy, size = policy_at(work.policy), work.state_bytes
    output = floats(work.rows + longs(policy.outputs)[0])
    first = 0
    while first < count:
        lanes = min(LANES, count - first)
        for lane in range(lanes):
            at = children + (first + lane) * (CHILD_BYTES + size)
            if child_at(at).outcome == PLAYING:
                copy_state(work.leaves + lane * size, at + CHILD_BYTES, size)
        call(policy.encode, address, work.leaves, lanes)
        call(policy.forward, policy.program, policy.weights, work.rows)
        for lane in range(lanes):
            child = child_at(children + (first + lane) * (CHILD_BYTES + size))
            if child.outcome == PLAYING:
                child.value = output[lane] if child.again else -output[lane]
        first += LANES
    return 0


def rate_moves(address: int, children: int, count: int) -> int:
    """Value each child by the network's output for its move."""
    work = workspace_at(address)
    policy = policy_at(work.policy)
    copy_state(work.leaves, work.parent, work.state_bytes)
    call(policy.encode, address, work.leaves, 1)
    call(policy.forward, policy.program, policy.weights, work.rows)
    for index in range(count):
        child = child_at(children + index * (CHILD_BYTES + work.state_bytes))
        child.value = floats(work.rows + longs(policy.outputs)[child.move])[0]
    return 0


def choose_baseline(address: int, count: int, _: int) -> int:
    """Choose the first legal move, or the one that the player's noise points at."""
    work = workspace_at(address)
    policy = policy_at(work.policy)
    work.ordered = 0
    for lane in range(count):
        turn = turn_at(work.turns + lane * TURN_BYTES)
        work.seed = turn.seed
        moves = call(policy.expand, address, work.states + lane * work.state_bytes, work.frames)
        if work.fault:
            break
        draw = int(noise(turn.seed, turn.ply, turn.seat) * draws.NOISE_STEPS) if policy.random else 0
        index = draw * moves // draws.NOISE_STEPS
        ints(work.moves)[lane] = child_at(work.frames + index * (CHILD_BYTES + work.state_bytes)).move
    return 0
