"""The compiled loop that keeps the lanes busy. Every worker thread runs it on the same batch.

A batch is cut into jobs, each a range of one pairing's matches. A group takes a job, and a lane whose match ends
takes the job's next one. Where lanes *carry* a network's parameters, it goes straight on to the next job, of another
network. When there is nothing that it can take, the lane replays its match uncounted: the game and the bots then
never see a state that could not occur. Groups take turns, so that one's square roots overlap with another's work.
"""

import functools
from collections.abc import Callable

import numba
import numpy as np

from evo.engine.layout import ALL_LANES, NOT_ITS_TURN, SEAT, SEED, SKIPPED, STEP, WAITING
from evo.jit.addresses import call, floats, ints, peek, swap_if
from evo.jit.compiling import Templates
from evo.jit.lanes import LANES, ROW
from evo.jit.rows import lanes_set, lowest_bit
from sims.game import DRAW, MAX_MATCH_STEPS

# What the threads only read. `scratch` and `carried` are where these begin in a group's memory, for each side.
SETUP = np.dtype(
    [(name, "i8") for name in ("begin", "advance", "settle", "rules", "side_bytes", "outcome_row", "points_row")]
    + [(name, "i8") for name in ("job_size", "match_lanes", "players_first", "group_bytes", "takes_turns")]
    + [("scratch", "i8", 2), ("carried", "i8", 2)],
    align=True,
)
# One player of a side. `carried` counts the parameters at `data`, or is 0.
ENTRY = np.dtype([("routine", "i8"), ("data", "i8"), ("carried", "i8")], align=True)
# A group's own bookkeeping. `matches` holds ~match where it is not counted, and `loaded` whose parameters lanes carry.
GROUP = np.dtype(
    [(name, "i8") for name in ("live", "done", "upcoming", "end", "quiet_steps", "held_back")]
    + [("routines", "i8", 2), ("arguments", "i8", 2), ("matches", "i8", LANES), ("loaded", "i8", 2 * LANES)],
    align=True,
)
# The words that all threads write. STOP has a cache line to itself, as it is read on every step.
NEXT_JOB, STOP, SHARED_WORDS = 0, 16, 32
# What `play` returns first; then come the group, the lane and, for PLAYER_RAISED, the side.
FINISHED, PAUSED, PLAYER_RAISED, GAME_RAISED, ENDLESS = range(5)
# The planes of `results`.
SCORE, STEPS, MARGIN, REWARD, PLANES = range(5)

Ending = tuple[int, int, int, int]
Lineups = tuple[np.ndarray, np.ndarray]  # the ENTRY tables of the two sides


@functools.cache
def scheduler() -> Callable[..., Ending]:
    word, (setup, table, groups) = numba.int64, (numba.from_dtype(kind)[::1] for kind in (SETUP, ENTRY, GROUP))
    templates = Templates(__name__)
    templates.helpers(_claim, _next_match, _begin, _record, _count, _mark, _hold_back)
    arguments = setup, word, table, table, numba.int32[:, ::1], numba.float32[:, ::1], groups, word, word
    return templates.function(_play, numba.types.UniTuple(word, 4)(*arguments))


def _claim(setup: np.record, shared: int, sides: Lineups, matches: int, own: np.record, group: int) -> bool:
    """Take the next job, if the group is empty or can play it beside the matches that it has."""
    players, opponents = len(sides[0]), len(sides[1])
    jobs_per_pairing = (matches + setup.job_size - 1) // setup.job_size
    while True:
        job = peek(shared + 8 * NEXT_JOB)
        pairing = job // jobs_per_pairing
        if pairing >= players * opponents:
            return False
        who = (pairing % players, pairing // players) if setup.players_first else divmod(pairing, opponents)
        for side in range(2 if own.live else 0):
            entry = sides[side][who[side]]
            if entry.routine != own.routines[side] or not (entry.carried or entry["data"] == own.arguments[side]):
                return False
        if swap_if(shared + 8 * NEXT_JOB, job, job + 1):
            break
    for side in range(2):
        entry = sides[side][who[side]]
        own.routines[side] = entry.routine
        own.arguments[side] = group + setup.carried[side] if entry.carried else entry["data"]
    first = (who[0] * opponents + who[1]) * matches
    own.upcoming = first + job % jobs_per_pairing * setup.job_size
    own.end = min(own.upcoming + setup.job_size, first + matches)
    return True


def _next_match(
    setup: np.record, shared: int, sides: Lineups, matches: int, own: np.record, group: int, lane: int
) -> int:
    """Give a free lane a match of its own if there is one. Matches are numbered by player, opponent, pair and seat."""
    if lane >= setup.match_lanes:
        return -1
    if own.upcoming == own.end and not (own.live and _claim(setup, shared, sides, matches, own, group)):
        return -1
    own.live += 1
    own.upcoming += 1
    return int(own.upcoming - 1)


def _begin(
    setup: np.record, sides: Lineups, seeds: np.ndarray, own: np.record, group: int, lane: int, match: int
) -> int:
    own.matches[lane] = match
    ints(group)[SKIPPED * LANES + lane] = match < 0
    match = max(match, ~match)
    pairing, pair = divmod(match // 2, seeds.shape[1])
    who = divmod(pairing, len(seeds))
    for side in range(2):
        entry = sides[side][who[side]]
        if entry.carried and own.loaded[side * LANES + lane] != entry["data"]:
            own.loaded[side * LANES + lane] = entry["data"]
            parameters, column = floats(entry["data"]), floats(own.arguments[side] + 4 * lane)
            for index in range(entry.carried):
                column[index * LANES] = parameters[index]
    ints(group)[SEED * LANES + lane] = seeds[who[1], pair]
    ints(group)[SEAT * LANES + lane] = match % 2
    return int(call(setup.begin, group, setup.rules, lane))


def _record(setup: np.record, group: int, lane: int, results: np.ndarray, match: int) -> None:
    outcome = ints(group)[setup.outcome_row * LANES + lane]
    results[SCORE, match] = 0.5 if outcome == DRAW else outcome == 1 + match % 2
    results[STEPS, match] = ints(group)[STEP * LANES + lane]
    results[MARGIN, match] = floats(group)[setup.points_row * LANES + lane]
    results[REWARD, match] = floats(group)[(setup.points_row + 1) * LANES + lane]


def _count(lanes: int) -> int:
    count = 0
    for lane in range(LANES):
        count += lanes >> lane & 1
    return count


def _mark(side: int, lanes: int, waiting: int) -> None:
    while lanes:
        ints(side)[WAITING * LANES + lowest_bit(lanes)] = waiting
        lanes &= lanes - 1


def _hold_back(setup: np.record, own: np.record, group: int) -> int:
    """In a game of turns, make the side that is to move in fewer lanes wait for one step, and return that side.

    The matches then take their turns together, so a network is asked once for all lanes, and not twice for half.
    """
    first = ~lanes_set(group + WAITING * ROW) & ALL_LANES
    second = ~lanes_set(group + setup.side_bytes + WAITING * ROW) & ALL_LANES
    lanes, side = (first, group) if _count(first) < _count(second) else (second, group + setup.side_bytes)
    own.held_back = lanes
    _mark(side, lanes, NOT_ITS_TURN)
    return int(side)


def _play(
    setups: np.ndarray, shared: int, players: np.ndarray, opponents: np.ndarray, seeds: np.ndarray,
    results: np.ndarray, groups: np.ndarray, memory: int, steps: int,
) -> Ending:  # fmt: skip
    """Play until the batch is over, or pause after `steps`. `groups` and `memory` hold all that is needed to go on."""
    setup, sides, matches = setups[0], (players, opponents), 2 * seeds.shape[1]
    for _ in range(steps):
        busy = False
        for g in range(len(groups)):
            own, group = groups[g], memory + g * setup.group_bytes
            if own.live == 0 and _claim(setup, shared, sides, matches, own, group):
                first = own.upcoming
                for lane in range(LANES):
                    match = _next_match(setup, shared, sides, matches, own, group, lane)
                    if _begin(setup, sides, seeds, own, group, lane, match if match >= 0 else ~first) < 0:
                        return GAME_RAISED, g, lane, 0
            held_side = _hold_back(setup, own, group) if setup.takes_turns and own.live else 0
            for side in range(2 if own.live else 0):
                rows, scratch = group + side * setup.side_bytes, group + setup.scratch[side]
                failed = call(own.routines[side], own.arguments[side], rows, scratch)
                if failed:
                    return PLAYER_RAISED, g, failed - 1, side
            if held_side:
                _mark(held_side, own.held_back, 0)
        for g in range(len(groups)):
            own, group = groups[g], memory + g * setup.group_bytes
            if own.live == 0:
                continue
            busy, status = True, call(setup.advance, group, setup.rules, own.held_back)
            own.quiet_steps += 1
            if status < 0:
                return GAME_RAISED, g, -1 - status, 0
            if own.quiet_steps >= 1024:
                own.quiet_steps = 0
                for lane in range(LANES):
                    if own.matches[lane] >= 0 and ints(group)[STEP * LANES + lane] > MAX_MATCH_STEPS:
                        return ENDLESS, g, lane, 0
            while status:
                lane = lowest_bit(status)
                status &= status - 1
                match = own.matches[lane]
                if match >= 0:
                    if call(setup.settle, group, setup.rules, lane) < 0:
                        return GAME_RAISED, g, lane, 0
                    _record(setup, group, lane, results, match)
                    own.done += 1
                    own.live -= 1
                    match = ~match
                following = _next_match(setup, shared, sides, matches, own, group, lane)
                if _begin(setup, sides, seeds, own, group, lane, following if following >= 0 else match) < 0:
                    return GAME_RAISED, g, lane, 0
        if not busy or peek(shared + 8 * STOP):
            return FINISHED, 0, 0, 0
    return PAUSED, 0, 0, 0
