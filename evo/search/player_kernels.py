"""A network's ratings of moves and positions, for the searches of every game."""

import functools
from collections.abc import Callable

from evo.jit.addresses import call, floats, longs
from evo.jit.lanes import LANES
from evo.search.intrinsics import child_at, copy_state, policy_at, templates_of, workspace_at
from evo.search.layout import CHILD_BYTES
from sims.game import PLAYING


@functools.cache
def compiled(template: Callable[[int, int, int], int]) -> int:
    """Return the address of one of the routines below."""
    return templates_of(__name__).routine(template).address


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
