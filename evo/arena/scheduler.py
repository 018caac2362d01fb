"""The compiled loop that keeps the lanes busy. Every worker thread runs it on the same batch.

A batch is cut into jobs, each a range of one pairing's matches. A group takes a job, and a lane whose match ends
takes the job's next one. When none is left the lane replays its match uncounted: the game and the bots then never
see a state that could not occur. Several groups take turns, so that one's square roots and divisions overlap with
another's work.
"""

import functools
from typing import Any

import numba
import numpy as np

from evo.arena.layout import SEAT, SEED, STEP
from evo.native.compiling import Templates
from evo.native.lanes import LANES, ROW, call, fetch_add, floats, ints, peek
from sims.game import DRAW, MAX_MATCH_STEPS, PLAYING

GROUPS = 4

# The int64 words of `setup`, which the threads only read.
BEGIN, ADVANCE, SETTLE, RULES, SIDE_BYTES, OUTCOME_ROW, POINTS_ROW, GROUP_BYTES, SCRATCH_BYTES = range(9)
JOB_SIZE, MATCH_LANES, GROUP_COUNT, SETUP_WORDS = range(9, 13)
# The words of `shared`, which they write. STOP has a cache line to itself, as it is read on every step.
NEXT_JOB, MATCHES_DONE, STOP, SHARED_WORDS = 0, 1, 16, 32
# What `play` returns first; then come the number of the match and, for PLAYER_RAISED, the side.
FINISHED, PLAYER_RAISED, GAME_RAISED, ENDLESS = range(4)
# The planes of `results`.
SCORE, STEPS, MARGIN, REWARD, PLANES = range(5)


@functools.cache
def scheduler() -> Any:
    words, table = numba.int64[::1], numba.int64[:, ::1]
    templates = Templates(__name__)
    templates.helpers(_begin, _record)
    arguments = words, words, table, table, numba.int32[:, ::1], numba.float32[:, ::1], numba.int64
    return templates.function(_play, numba.types.UniTuple(numba.int64, 3)(*arguments))


def _begin(setup: Any, group: int, lane: int, seeds: Any, match: int) -> int:
    """Matches are numbered by player, opponent, pair and seat, in that order."""
    pair = match // 2
    ints(group)[SEED * LANES + lane] = seeds[pair // seeds.shape[1] % seeds.shape[0], pair % seeds.shape[1]]
    ints(group)[SEAT * LANES + lane] = match % 2
    return int(call(setup[BEGIN], group, setup[RULES], lane))


def _record(setup: Any, group: int, lane: int, results: Any, match: int) -> None:
    outcome = ints(group)[setup[OUTCOME_ROW] * LANES + lane]
    results[SCORE, match] = 0.5 if outcome == DRAW else outcome == 1 + match % 2
    results[STEPS, match] = ints(group)[STEP * LANES + lane]
    results[MARGIN, match] = floats(group)[setup[POINTS_ROW] * LANES + lane]
    results[REWARD, match] = floats(group)[(setup[POINTS_ROW] + 1) * LANES + lane]


def _play(setup: Any, shared: Any, players: Any, opponents: Any, seeds: Any, results: Any, memory: int) -> Any:
    """`players` and `opponents` hold a routine and its data in each row. `memory` is this thread's own."""
    matches, job_size, groups = 2 * seeds.shape[1], setup[JOB_SIZE], setup[GROUP_COUNT]
    jobs_per_pairing = (matches + job_size - 1) // job_size
    jobs, counters = len(players) * len(opponents) * jobs_per_pairing, np.int64(shared.ctypes.data)
    stride, scratch = setup[GROUP_BYTES] + 2 * setup[SCRATCH_BYTES], setup[GROUP_BYTES]
    playing = np.zeros((groups, LANES), np.int64)  # each lane's match, as ~match when it is not counted
    controls = np.zeros((groups, 4), np.int64)
    upcoming, end, live, quiet_steps = np.zeros((4, groups), np.int64)
    jobs_left = True
    while not peek(counters + 8 * STOP):
        busy = False
        for g in range(groups):
            group = memory + g * stride
            if live[g] == 0 and jobs_left:
                job = fetch_add(counters + 8 * NEXT_JOB, 1)
                jobs_left = job < jobs
                if jobs_left:
                    pairing = job // jobs_per_pairing
                    first = pairing * matches + job % jobs_per_pairing * job_size
                    end[g] = min(first + job_size, (pairing + 1) * matches)
                    live[g] = min(end[g] - first, setup[MATCH_LANES])
                    upcoming[g] = first + live[g]
                    for word in range(2):
                        controls[g, word] = players[pairing // len(opponents), word]
                        controls[g, 2 + word] = opponents[pairing % len(opponents), word]
                    for lane in range(LANES):
                        playing[g, lane] = first + lane if lane < live[g] else ~first
                        if _begin(setup, group, lane, seeds, first + lane * (lane < live[g])) < 0:
                            return GAME_RAISED, first + lane * (lane < live[g]), 0
            for side in range(2 if live[g] else 0):
                rows, own = group + side * setup[SIDE_BYTES], group + scratch + side * setup[SCRATCH_BYTES]
                failed = call(controls[g, 2 * side], controls[g, 2 * side + 1], rows, own)
                if failed:
                    return PLAYER_RAISED, max(playing[g, failed - 1], ~playing[g, failed - 1]), side
        for g in range(groups):
            if live[g] == 0:
                continue
            busy, group = True, memory + g * stride
            status = call(setup[ADVANCE], group, setup[RULES], 0)
            quiet_steps[g] += 1
            if status < 0:
                return GAME_RAISED, max(playing[g, -1 - status], ~playing[g, -1 - status]), 0
            if status == 0 and quiet_steps[g] < 1024:
                continue
            quiet_steps[g] = 0
            for lane in range(LANES):
                match = playing[g, lane]
                if ints(group + setup[OUTCOME_ROW] * ROW)[lane] == PLAYING:
                    if match >= 0 and ints(group)[STEP * LANES + lane] > MAX_MATCH_STEPS:
                        return ENDLESS, match, 0
                    continue
                if match >= 0:
                    if call(setup[SETTLE], group, setup[RULES], lane) < 0:
                        return GAME_RAISED, match, 0
                    _record(setup, group, lane, results, match)
                    fetch_add(counters + 8 * MATCHES_DONE, 1)
                    more = upcoming[g] < end[g]
                    match = playing[g, lane] = upcoming[g] if more else ~match
                    upcoming[g] += more
                    live[g] -= not more
                if _begin(setup, group, lane, seeds, max(match, ~match)) < 0:
                    return GAME_RAISED, max(match, ~match), 0
        if not busy and not jobs_left:
            break
    return FINISHED, 0, 0
