"""The compiled loop that keeps the lanes busy. Every worker thread runs it on the same batch.

A batch is cut into jobs, each a range of one pairing's matches. A group takes a job, and a lane whose match ends
takes the job's next one. Where lanes *carry* a network's parameters, it goes straight on to the next job, of another
network. When there is nothing that it can take, the lane replays its match uncounted: the game and the bots then
never see a state that could not occur. Groups take turns, so that one's square roots overlap with another's work.
"""

import functools
from typing import Any

import numba

from evo.arena.layout import SEAT, SEED, STEP
from evo.native.addresses import call, floats, ints, peek, swap_if
from evo.native.compiling import Templates
from evo.native.lanes import LANES
from evo.native.rows import lowest_bit
from sims.game import DRAW, MAX_MATCH_STEPS

# The int64 words of `setup`, which the threads only read.
BEGIN, ADVANCE, SETTLE, RULES, SIDE_BYTES, OUTCOME_ROW, POINTS_ROW = range(7)
JOB_SIZE, MATCH_LANES, PLAYERS_FIRST, STRIDE = range(7, 11)
SCRATCH_AT, CARRIED_AT = 11, 13  # a word for each side: where these begin in a group's memory
# The words of `shared`, which they write. STOP has a cache line to itself, as it is read on every step.
NEXT_JOB, STOP, SHARED_WORDS = 0, 16, 32
# The columns of a side's table, which has a row for each player. CARRIED counts the parameters at DATA, or is 0.
ROUTINE, DATA, CARRIED = range(3)
# The words of a group's row in `desk`, which is one thread's own. MATCHES holds ~match where it is not counted.
LIVE, DONE, UPCOMING, END, QUIET_STEPS, ROUTINES, ARGUMENTS, MATCHES = 0, 1, 2, 3, 4, 5, 7, 9
LOADED = MATCHES + LANES  # for each side and lane, whose parameters it carries
DESK_WORDS = LOADED + 2 * LANES
# What `play` returns first; then come the number of the match and, for PLAYER_RAISED, the side.
FINISHED, PAUSED, PLAYER_RAISED, GAME_RAISED, ENDLESS = range(5)
# The planes of `results`.
SCORE, STEPS, MARGIN, REWARD, PLANES = range(5)


@functools.cache
def scheduler() -> Any:
    word, words, table = numba.int64, numba.int64[::1], numba.int64[:, ::1]
    templates = Templates(__name__)
    templates.helpers(_claim, _next_match, _begin, _record)
    arguments = words, word, table, table, numba.int32[:, ::1], numba.float32[:, ::1], table, word, word
    return templates.function(_play, numba.types.UniTuple(word, 3)(*arguments))


def _claim(setup: Any, shared: int, sides: Any, matches: int, own: Any, group: int) -> bool:
    """Take the next job, if the group is empty or can play it beside the matches that it has."""
    players, opponents = len(sides[0]), len(sides[1])
    jobs_per_pairing = (matches + setup[JOB_SIZE] - 1) // setup[JOB_SIZE]
    while True:
        job = peek(shared + 8 * NEXT_JOB)
        pairing = job // jobs_per_pairing
        if pairing >= players * opponents:
            return False
        who = (pairing % players, pairing // players) if setup[PLAYERS_FIRST] else divmod(pairing, opponents)
        for side in range(2 if own[LIVE] else 0):
            entry = sides[side][who[side]]
            if entry[ROUTINE] != own[ROUTINES + side] or not (entry[CARRIED] or entry[DATA] == own[ARGUMENTS + side]):
                return False
        if swap_if(shared + 8 * NEXT_JOB, job, job + 1):
            break
    for side in range(2):
        entry = sides[side][who[side]]
        own[ROUTINES + side] = entry[ROUTINE]
        own[ARGUMENTS + side] = group + setup[CARRIED_AT + side] if entry[CARRIED] else entry[DATA]
    first = (who[0] * opponents + who[1]) * matches
    own[UPCOMING] = first + job % jobs_per_pairing * setup[JOB_SIZE]
    own[END] = min(own[UPCOMING] + setup[JOB_SIZE], first + matches)
    return True


def _next_match(setup: Any, shared: int, sides: Any, matches: int, own: Any, group: int, lane: int) -> int:
    """Give a free lane a match of its own if there is one. Matches are numbered by player, opponent, pair and seat."""
    if lane >= setup[MATCH_LANES]:
        return -1
    if own[UPCOMING] == own[END] and not (own[LIVE] and _claim(setup, shared, sides, matches, own, group)):
        return -1
    own[LIVE] += 1
    own[UPCOMING] += 1
    return int(own[UPCOMING] - 1)


def _begin(setup: Any, sides: Any, seeds: Any, own: Any, group: int, lane: int, match: int) -> int:
    pairing, pair = divmod(match // 2, seeds.shape[1])
    who = divmod(pairing, len(seeds))
    for side in range(2):
        entry = sides[side][who[side]]
        if entry[CARRIED] and own[LOADED + side * LANES + lane] != entry[DATA]:
            own[LOADED + side * LANES + lane] = entry[DATA]
            parameters, column = floats(entry[DATA]), floats(own[ARGUMENTS + side] + 4 * lane)
            for index in range(entry[CARRIED]):
                column[index * LANES] = parameters[index]
    ints(group)[SEED * LANES + lane] = seeds[who[1], pair]
    ints(group)[SEAT * LANES + lane] = match % 2
    return int(call(setup[BEGIN], group, setup[RULES], lane))


def _record(setup: Any, group: int, lane: int, results: Any, match: int) -> None:
    outcome = ints(group)[setup[OUTCOME_ROW] * LANES + lane]
    results[SCORE, match] = 0.5 if outcome == DRAW else outcome == 1 + match % 2
    results[STEPS, match] = ints(group)[STEP * LANES + lane]
    results[MARGIN, match] = floats(group)[setup[POINTS_ROW] * LANES + lane]
    results[REWARD, match] = floats(group)[(setup[POINTS_ROW] + 1) * LANES + lane]


def _play(
    setup: Any, shared: int, players: Any, opponents: Any, seeds: Any, results: Any, desk: Any, memory: int, steps: int
) -> Any:
    """Play until the batch is over, or pause after `steps`. `desk` and `memory` hold all that is needed to go on."""
    sides, matches = (players, opponents), 2 * seeds.shape[1]
    for _ in range(steps):
        busy = False
        for g in range(len(desk)):
            own, group = desk[g], memory + g * setup[STRIDE]
            if own[LIVE] == 0 and _claim(setup, shared, sides, matches, own, group):
                first = own[UPCOMING]
                for lane in range(LANES):
                    match = _next_match(setup, shared, sides, matches, own, group, lane)
                    match = own[MATCHES + lane] = match if match >= 0 else ~first
                    if _begin(setup, sides, seeds, own, group, lane, max(match, ~match)) < 0:
                        return GAME_RAISED, max(match, ~match), 0
            for side in range(2 if own[LIVE] else 0):
                rows, scratch = group + side * setup[SIDE_BYTES], group + setup[SCRATCH_AT + side]
                failed = call(own[ROUTINES + side], own[ARGUMENTS + side], rows, scratch)
                if failed:
                    return PLAYER_RAISED, max(own[MATCHES + failed - 1], ~own[MATCHES + failed - 1]), side
        for g in range(len(desk)):
            own, group = desk[g], memory + g * setup[STRIDE]
            if own[LIVE] == 0:
                continue
            busy, status = True, call(setup[ADVANCE], group, setup[RULES], 0)
            own[QUIET_STEPS] += 1
            if status < 0:
                return GAME_RAISED, max(own[MATCHES - 1 - status], ~own[MATCHES - 1 - status]), 0
            if own[QUIET_STEPS] >= 1024:
                own[QUIET_STEPS] = 0
                for lane in range(LANES):
                    if own[MATCHES + lane] >= 0 and ints(group)[STEP * LANES + lane] > MAX_MATCH_STEPS:
                        return ENDLESS, own[MATCHES + lane], 0
            while status:
                lane = lowest_bit(status)
                status &= status - 1
                match = own[MATCHES + lane]
                if match >= 0:
                    if call(setup[SETTLE], group, setup[RULES], lane) < 0:
                        return GAME_RAISED, match, 0
                    _record(setup, group, lane, results, match)
                    own[DONE] += 1
                    own[LIVE] -= 1
                    match = ~match
                following = _next_match(setup, shared, sides, matches, own, group, lane)
                match = own[MATCHES + lane] = following if following >= 0 else match
                if _begin(setup, sides, seeds, own, group, lane, max(match, ~match)) < 0:
                    return GAME_RAISED, max(match, ~match), 0
        if not busy or peek(shared + 8 * STOP):
            return FINISHED, 0, 0
    return PAUSED, 0, 0
