"""Controllers that wrap another: a delay, a hold, mistakes and lapses, and the mask of legal controls."""

import functools
from collections.abc import Callable

import numpy as np

from evo.engine.controllers import codec
from evo.engine.controllers.controller import Controller, words
from evo.engine.controllers.networks import baseline_controller
from evo.engine.layout import CONTROLS, HOLDING, NOT_ITS_TURN, SEAT, STEP, WAITING, layout_of
from evo.jit.addresses import call, floats, ints, record_at
from evo.jit.compiling import Routine, Templates
from evo.jit.lanes import LANES, ROW
from evo.jit.rows import load_row, store_row
from evo.players.handicap import lapse_steps
from sims.game import Game

HANDICAP = np.dtype(
    words("routine", "data", "scratch", "random", "random_data", "fill_noise", "controls", "observations")
    + words("delay", "hold", "delayed", "turns", "always", "lapse_steps")
    + [("mistakes", np.float32), ("lapses", np.float32)],
    align=True,
)
MASKED = np.dtype(words("routine", "data", "keep_legal", "table"))


def with_handicaps(
    inner: Controller, game: Game, delay: int, hold: int = 1, mistakes: float = 0, lapses: float = 0
) -> Controller:
    """Return the controller with these handicaps, kept to the game's mask. In a game of turns they count its own."""
    if delay or mistakes or lapses or hold > 1:
        inner = _handicapped_controller(inner, game, delay, hold, mistakes, lapses)
    if not game.has_mask:
        return inner
    tables = codec.codec_of(game)
    data = np.array([(inner.routine, inner.data, legal_routine(game), tables.table)], MASKED)
    owns = data, inner, tables
    return Controller(_routine(_masked).address, data.ctypes.data, inner.scratch_rows, owns, inner.plain)


def legal_routine(game: Game) -> int:
    """Return the address of `codec.keep_legal`, or 0 if the game has no mask."""
    return codec.routine(codec.keep_legal).address if game.has_mask else 0


def _handicapped_controller(
    inner: Controller, game: Game, delay: int, hold: int, mistakes: float, lapses: float
) -> Controller:
    layout = layout_of(game)
    controls, observations = layout.observations - CONTROLS, layout.position - layout.observations
    delayed = np.ones((2, observations), np.int32)  # by seat; a player always sees the mask as it is now
    for head in game.encoding.heads:
        if head.legal is not None:
            delayed[slice(None) if head.seat is None else head.seat, head.legal : head.legal + head.size] = 0
    slips = baseline_controller(game, random=True) if mistakes else Controller(0)
    fill_noise = codec.routine(codec.fill_noise).address if mistakes or lapses else 0
    own_rows = 1 + controls + delay * observations + slips.scratch_rows + 2
    routines = inner.routine, inner.data, own_rows * ROW, slips.routine, slips.data, fill_noise
    timing = delay, hold, delayed.ctypes.data, game.takes_turns, game.takes_turns or bool(inner.plain)
    data = np.array([(*routines, controls, observations, *timing, lapse_steps(game), mistakes, lapses)], HANDICAP)
    owns = data, inner, slips, delayed
    return Controller(
        _routine(_handicapped).address, data.ctypes.data, own_rows + inner.scratch_rows, owns, inner.plain
    )


@functools.cache
def _routine(template: Callable[[int, int, int], int]) -> Routine:
    templates = Templates(__name__)
    templates.helpers(_swap_with_oldest, _copy_lane)
    return templates.routine(template)


def _masked(data: int, side: int, scratch: int) -> int:
    own = record_at(data, MASKED)
    return int(call(own.routine, own["data"], side, scratch) or call(own.keep_legal, own.table, side, 0))


def _copy_lane(lane: int, source: int, target: int, rows: int) -> None:
    for row in range(rows):
        floats(target)[row * LANES + lane] = floats(source)[row * LANES + lane]


def _swap_with_oldest(lane: int, turn: int, seen: int, ring: int, observations: int, delay: int, delayed: int) -> None:
    for slot in range(delay if turn == 0 else 0):
        _copy_lane(lane, seen, ring + slot * observations * ROW, observations)
    new, old = floats(seen + 4 * lane), floats(ring + turn % delay * observations * ROW + 4 * lane)
    for row in range(observations):
        if ints(delayed)[row]:
            old[row * LANES], new[row * LANES] = new[row * LANES], old[row * LANES]


def _handicapped(data: int, side: int, scratch: int) -> int:
    """Scratch holds the noise, the held controls, the last `delay` observations and `random`'s rows.

    Then come the steps that are left of a lapse, the count of the player's own turns, and the player's rows.
    """
    own = record_at(data, HANDICAP)
    side_words, controls, held = ints(side), side + CONTROLS * ROW, scratch + ROW
    ring, turns, due = held + own.controls * ROW, ints(scratch + own.scratch - ROW), 0
    lapse = ints(scratch + own.scratch - 2 * ROW)
    for lane in range(LANES):
        turn = side_words[STEP * LANES + lane]
        lapse[lane] = lapse[lane] if turn else 0
        if own.turns:
            turn = turns[lane] if turn else np.int32(0)
            turns[lane] = turn + (side_words[WAITING * LANES + lane] != NOT_ITS_TURN)
            if side_words[WAITING * LANES + lane] == NOT_ITS_TURN:
                continue
        if own.delay:
            delayed = own.delayed + 4 * own.observations * side_words[SEAT * LANES + lane]
            _swap_with_oldest(lane, turn, controls + own.controls * ROW, ring, own.observations, own.delay, delayed)
        holds = np.uint32(turn) % np.uint32(own.hold) != 0
        side_words[WAITING * LANES + lane] = HOLDING * holds
        due |= (1 - holds) << lane
    failed = call(own.routine, own["data"], side, scratch + own.scratch) if due or own.always else 0
    for lane in range(LANES):
        side_words[WAITING * LANES + lane] &= NOT_ITS_TURN
        _copy_lane(lane, controls, held, own.controls if due >> lane & 1 else 0)
    if due and own.fill_noise:
        call(own.fill_noise, side, scratch, 0)
    if due and own.random:
        call(own.random, own.random_data, side, ring + own.delay * own.observations * ROW)
        for lane in range(LANES):
            slips = due >> lane & 1 and floats(scratch)[lane] < own.mistakes
            _copy_lane(lane, controls, held, own.controls if slips else 0)
    for lane in range(LANES if own.lapses else 0):
        if due >> lane & 1:
            begins = lapse[lane] <= 0 and 1 - floats(scratch)[lane] < own.lapses
            left = own.lapse_steps if begins else lapse[lane]
            for row in range(own.controls if left > 0 else 0):
                floats(held)[row * LANES + lane] = 0
            lapse[lane] = max(left - own.hold, 0)
    for row in range(own.controls):
        store_row(controls + row * ROW, load_row(held + row * ROW))
    return int(failed)
