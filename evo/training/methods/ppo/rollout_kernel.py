"""The compiled loop that plays groups of matches with the policy, and records its decisions.

All lanes of a group decide together. A match that ends between two decisions is replaced at the second.
"""

import functools
from collections.abc import Callable

import numba
import numpy as np

from evo.engine.backends.base import TRUNCATED, UNSEEN
from evo.engine.controllers.codec import HEAD, NONE, TABLE
from evo.engine.layout import SEAT, SEED, SKIPPED, STEP, WAITING
from evo.jit.addresses import call, floats, ints, longs, record_at, records_at
from evo.jit.compiling import Routine, rewriter
from evo.jit.injection import injected
from evo.jit.lanes import LANES, ROW, each_lane
from evo.jit.rows import load_row, lowest_bit, splat, store_row
from evo.nets import functions
from evo.nets.mlp import kernel_templates, run_pass, transpose
from evo.training.methods.ppo.samples import CUT_SHORT, ENDED, SliceRows
from sims.game import DRAW


def _fields(kind: str, names: str) -> list[tuple[str, str]]:
    return [(name, kind) for name in names.split()]


# The policy as a controller. It decides only while `slice` is set, and records there. `rushing` has a bit for each
# lane in which the feature at `switch` is on.
ACTOR = np.dtype(
    _fields("i8", "slice parameters mean scale table encode evaluate features feature_weights values")
    + _fields("i8", "perturb scales decode forward layers work line first_output hold persistence persistent")
    + _fields("i8", "switch rushing")
    + _fields("i8", " ".join(f"{name}_row" for name in SliceRows._fields))
)
# Offsets are in bytes from a group's memory. `totals` is a row for each side with the game's reward so far.
ROLLOUT = np.dtype(
    _fields("i8", "begin advance settle rules side outcome points totals scratch scratch_size size spare")
    + _fields("i8", "actor routine argument decisions hold own_reward dense")
    + _fields("f4", "win_reward draw_reward reward_scale"),
    align=True,
)
# `opponent` is 0 in self-play, where side 1 has the second track. `watched`: a player observes between two decisions.
GROUP = np.dtype(
    _fields("i8", "memory seeds tracks opponent argument scratch restart watched rushing")
    + _fields("f8", "steps matches score draws squared_rewards")
)
SHARE_STEPS = 1024  # `persistent` is a share of the matches, in this many parts
ZERO = np.float32(0)
FINISHED, GAME_RAISED, OPPONENT_RAISED = range(3)

Play = Callable[[np.ndarray, np.ndarray], tuple[int, int, int]]

gated_update = injected


@functools.cache
def kernels() -> tuple[Routine, Play]:
    """Return the policy's routine, and `play(rollout, groups) -> (status, group, lane)`."""
    copies = rewriter()
    templates = kernel_templates(__name__, copies.fingerprint, gated_update=copies.function(functions.gated_update))
    templates.helpers(_strike_out, _perturb, _recall_lane, _remember_lane, _begin, _settle, _decide, _step)
    signature = numba.types.UniTuple(numba.int64, 3)(numba.from_dtype(ROLLOUT)[::1], numba.from_dtype(GROUP)[::1])
    return templates.routine(_act), templates.function(_play, signature)


def _strike_out(table: int, side: int, drawn: int) -> None:
    """Mark the outputs of the other seat, and of members that are not legal."""
    own = record_at(table, TABLE)
    for head in records_at(own.heads, own.head_count, HEAD):
        for member in range(head["size"] if head.seat != NONE or head.legal_row != NONE else 0):
            for lane in range(LANES):
                others = head.seat != NONE and head.seat != ints(side)[SEAT * LANES + lane]
                if others or (head.legal_row != NONE and floats(side + head.legal_row)[member * LANES + lane] == 0):
                    floats(drawn)[(head.first + member) * LANES + lane] = -np.inf


def _perturb(own: np.record, side: int, drawn: int) -> None:
    """In a share of the matches, picked by seed, a noise lasts for 1, 2, 4 or up to `persistence` decisions.

    Noise that changes at every decision only makes a player tremble on the spot, and it never finds a distant reward.
    """
    words, steps = ints(side), load_row(side + STEP * ROW)
    choices = 1
    while 1 << choices <= own.persistence:
        choices += 1
    for lane in range(LANES if choices > 1 else 0):
        bits = (words[SEED * LANES + lane] >> 10) & 0xFFFFF  # The low ones pick practice starts.
        pick = bits // SHARE_STEPS % choices if bits % SHARE_STEPS < own.persistent else 0
        words[STEP * LANES + lane] = np.uint32(words[STEP * LANES + lane]) // np.uint32(own.hold << pick)
    call(own.perturb, own.scales, side, drawn)
    store_row(side + STEP * ROW, steps)


def _recall_lane(lane: int, side: int, memory: int, fed: int) -> None:
    floats(memory)[lane] = floats(fed)[lane] = floats(memory)[lane] if ints(side)[STEP * LANES + lane] else ZERO


def _remember_lane(lane: int, decided: int, memory: int, candidate: int, gate: int) -> None:
    new = gated_update(floats(memory)[lane], floats(candidate)[lane], floats(gate)[lane])
    floats(memory)[lane] = new if floats(decided)[lane] else floats(memory)[lane]


def _act(data: int, side: int, scratch: int) -> int:
    """The scratch rows hold the memory. The rows of `values` hold first the features' nodes, and later the outputs."""
    own = record_at(data, ACTOR)
    at, work, line, actions = own.slice, own.work, own.line, own.drawn_row - own.outputs_row
    if not at:
        return 0
    call(own.encode, own.table, side, own.values)
    call(own.evaluate, own.features, own.feature_weights, own.values)
    for lane in range(LANES if own.rushing else 0):
        floats(own.switch)[lane] = own.rushing >> lane & 1
    inputs = own.memory_row - longs(own.features)[1]
    for index in range(own.memory_row):
        mean, scale, row = floats(own["mean"])[index], floats(own.scale)[index], floats(at + index * ROW)
        fed = floats(own.values + (index * ROW if index < inputs else longs(own.features)[2 + index - inputs]))
        for lane in range(LANES):
            row[lane] = (fed[lane] - mean) * scale
    cells = own.outputs_row - own.memory_row
    for cell in range(cells):
        each_lane(_recall_lane, (side, scratch + cell * ROW, at + (own.memory_row + cell) * ROW))
    transpose(at, LANES, own.outputs_row, LANES, work, line)
    run_pass(own.forward, own.layers, work, own.parameters)
    outputs, drawn = work + 4 * own.first_output, at + own.drawn_row * ROW
    transpose(outputs, line, LANES, actions + 2 * cells + 1, own.values, LANES)
    for lane in range(LANES):
        decides = (ints(side)[WAITING * LANES + lane] | ints(side)[SKIPPED * LANES + lane]) == 0
        floats(at + own.decided_row * ROW)[lane] = decides
    for cell in range(cells):
        candidate, memory = own.values + (actions + cell) * ROW, scratch + cell * ROW
        each_lane(_remember_lane, (at + own.decided_row * ROW, memory, candidate, candidate + cells * ROW))
    store_row(at + own.value_row * ROW, load_row(own.values + (actions + 2 * cells) * ROW))
    for index in range(actions):
        store_row(at + (own.outputs_row + index) * ROW, load_row(own.values + index * ROW))
        store_row(drawn + index * ROW, load_row(own.values + index * ROW))
    _perturb(own, side, drawn)
    call(own.decode, own.table, side, drawn)
    _strike_out(own.table, side, drawn)
    return 0


def _begin(job: np.record, group: np.record, lane: int, decision: int, skipped: int) -> bool:
    words = ints(group.memory)
    words[SEED * LANES + lane] = ints(group.seeds)[decision * LANES + lane]
    words[SEAT * LANES + lane], words[SKIPPED * LANES + lane] = lane % 2, skipped
    floats(group.memory + job.totals)[lane] = floats(group.memory + job.totals + ROW)[lane] = 0
    return bool(call(job.begin, group.memory, job.rules, lane) >= 0)


def _settle(job: np.record, actor: np.record, group: np.record, lane: int, decision: int) -> bool:
    """Record a lane's rewards, and its result if the match is over."""
    status = call(job.settle, group.memory, job.rules, lane)
    if status < 0:
        return False
    outcome = ints(group.memory + job.outcome)[lane]
    score = np.float32(0.5 if outcome == DRAW else outcome == 1 + lane % 2)
    for side in range(1 if group.opponent else 2):
        at = group.tracks + (side * (job.decisions + 1) + decision) * actor.size_row * ROW
        if job.own_reward:
            total, so_far = (
                floats(group.memory + job.points + (1 + side) * ROW)[lane],
                floats(group.memory + job.totals),
            )
            reward, so_far[side * LANES + lane] = (total - so_far[side * LANES + lane]) * job.reward_scale, total
            group.squared_rewards += total * total if outcome and not side else 0
        else:
            reward = job.draw_reward if outcome == DRAW else job.win_reward if score != side else np.float32(-1)
        ending = (CUT_SHORT if status == TRUNCATED and job.own_reward else ENDED) if outcome else 0
        floats(at + actor.reward_row * ROW)[lane], floats(at + actor.done_row * ROW)[lane] = reward, ending
    if outcome:
        group.matches, group.score, group.draws = (
            group.matches + 1,
            group.score + score,
            group.draws + (outcome == DRAW),
        )
    return True


def _decide(job: np.record, actor: np.record, group: np.record, memory: int, decision: int) -> None:
    """With a `decision` of -1 the policy only watches, which a delay needs, and its controls are kept legal."""
    for side in range(1 if group.opponent else 2):
        at = group.tracks + (side * (job.decisions + 1) + decision) * actor.size_row * ROW
        actor.slice = at if decision >= 0 else 0
        if decision >= 0:
            for row in (actor.reward_row, actor.done_row, actor.decided_row):
                store_row(at + row * ROW, splat(np.float32(0)))
        call(job.routine, job.argument, memory + side * job.side, memory + job.scratch + side * job.scratch_size)


def _step(job: np.record, actor: np.record, group: np.record, decision: int) -> tuple[int, int]:
    """Play from one decision to the next. Returns a status and a lane."""
    ended, live = 0, LANES
    for step in range(job.hold):
        _decide(job, actor, group, group.memory, -1 if step else decision)
        failed = call(group.opponent, group.argument, group.memory + job.side, group.scratch) if group.opponent else 0
        if failed:
            return OPPONENT_RAISED, failed - 1
        over = call(job.advance, group.memory, job.rules, UNSEEN * int(step + 1 < job.hold and not group.watched))
        if over < 0:
            return GAME_RAISED, -1 - over
        group.steps += live
        while over:
            lane = lowest_bit(over)
            over &= over - 1
            if not ended >> lane & 1:
                ended, live = ended | 1 << lane, live - 1
                if not _settle(job, actor, group, lane, decision):
                    return GAME_RAISED, lane
            if step + 1 < job.hold and not _begin(job, group, lane, decision + 1, 1):
                return GAME_RAISED, lane
    for lane in range(LANES if ended or job.dense else 0):
        if ended >> lane & 1:
            if not _begin(job, group, lane, decision + 1, 0):
                return GAME_RAISED, lane
        elif job.dense and not _settle(job, actor, group, lane, decision):
            return GAME_RAISED, lane
    return FINISHED, 0


def _play(jobs: np.ndarray, groups: np.ndarray) -> tuple[int, int, int]:
    job = jobs[0]
    actor = record_at(job.actor, ACTOR)
    for number in range(len(groups)):
        group = groups[number]
        actor.rushing = group.rushing
        for lane in range(LANES if group.restart else 0):
            if not _begin(job, group, lane, 0, 0):
                return GAME_RAISED, number, lane
        for decision in range(job.decisions):
            status, lane = _step(job, actor, group, decision)
            if status != FINISHED:
                return status, number, lane
        # The last value is taken on a copy, as deciding moves the memory and the delay on.
        for offset in range(0, job["size"], ROW):
            store_row(job.spare + offset, load_row(group.memory + offset))
        _decide(job, actor, group, job.spare, job.decisions)
    return FINISHED, 0, 0
