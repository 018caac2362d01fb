"""Small routines that serve every game: a network's ratings of moves and positions, and the simplest players."""

import functools
from typing import Any

from evo.engine.board import native
from evo.engine.board.layout import CHILD_BYTES, TICKET_BYTES
from evo.engine.board.native import child_at, copy_state, desk_at, player_at, ticket_at
from evo.jit.addresses import call, floats, ints, longs
from evo.jit.compiling import rewriter
from evo.jit.lanes import LANES
from sims import draws
from sims.game import PLAYING

noise: Any = None  # injected


@functools.cache
def compiled(template: Any) -> int:
    copies = rewriter()
    function = copies.function(draws.noise)
    return native.templates(__name__, copies.fingerprint, noise=function).routine(template).address


def rate_positions(address: int, children: int, count: int) -> int:
    """A `rate`: each child's value is the network's one output."""
    desk = desk_at(address)
    player, size = player_at(desk.player), desk.state_bytes
    output = floats(desk.rows + longs(player.program)[2])
    first = 0
    while first < count:
        lanes = min(LANES, count - first)
        for lane in range(lanes):
            at = children + (first + lane) * (CHILD_BYTES + size)
            if child_at(at).outcome == PLAYING:
                copy_state(desk.leaves + lane * size, at + CHILD_BYTES, size)
        call(player.encode, address, desk.leaves, 0)
        call(player.forward, player.program, player.weights, desk.rows)
        for lane in range(lanes):
            child_at(children + (first + lane) * (CHILD_BYTES + size)).value = output[lane]
        first += LANES
    return 0


def rate_moves(address: int, children: int, count: int) -> int:
    """A `rate`: each child's value is minus the network's output for its move, as the other side moves there."""
    desk = desk_at(address)
    player = player_at(desk.player)
    copy_state(desk.leaves, desk.parent, desk.state_bytes)
    call(player.encode, address, desk.leaves, 0)
    call(player.forward, player.program, player.weights, desk.rows)
    for index in range(count):
        child = child_at(children + index * (CHILD_BYTES + desk.state_bytes))
        child.value = -floats(desk.rows + longs(player.program)[2 + child.move])[0]
    return 0


def choose_blindly(address: int, count: int, _: int) -> int:
    """A `choose`: the first legal move, or the one that the player's noise points at."""
    desk = desk_at(address)
    player = player_at(desk.player)
    desk.ordered = 0
    for lane in range(count):
        ticket = ticket_at(desk.tickets + lane * TICKET_BYTES)
        moves = call(player.expand, address, desk.states + lane * desk.state_bytes, desk.frames)
        draw = int(noise(ticket.seed, ticket.ply, ticket.ply & 1) * draws.NOISE_STEPS) if player.random else 0
        index = draw * moves // draws.NOISE_STEPS
        ints(desk.moves)[lane] = child_at(desk.frames + index * (CHILD_BYTES + desk.state_bytes)).move
    return 0
