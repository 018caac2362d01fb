"""Generalised advantage estimation (Schulman et al., 2016), from each of a seat's decisions to its next one."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from evo.jit.addresses import floats
from evo.jit.compiling import Templates
from evo.jit.lanes import LANES, ROW
from evo.training.methods.ppo.samples import CUT_SHORT, SliceRows, slice_addresses

_JOB = np.dtype(
    [(name, "i8") for name in ("slices", *(f"{name}_row" for name in SliceRows._fields))]
    + [(name, "f4") for name in ("discount", "gae_lambda")]
    + [("switch", "i8"), ("distance", "i8"), ("slope", "f4"), ("level", "f4")],
    align=True,
)
# Rows of scratch memory. All but the first describe what follows the slice in hand, in each lane.
POTENTIAL, FOLLOWED, ENDING, REWARD, VALUE, LATER_POTENTIAL, ADVANTAGE, DISTANCE, APPROACH, SCRATCH_ROWS = range(10)
ZERO = np.float32(0)


class Pull(NamedTuple):
    """A bonus for a decision after which the input at `distance` falls: `level` plus `slope` times that at `switch`."""

    switch: int = 0
    distance: int = 0
    slope: float = 0.0
    level: float = 0.0


NO_PULL = Pull()


def estimate_advantages(
    tracks: list[np.ndarray], rows: SliceRows, potential: np.ndarray, discount: float, gae_lambda: float,
    pull: Pull = NO_PULL,
) -> None:  # fmt: skip
    """Fill in each decision's advantage. Each array is (tracks, slices, rows, LANES).

    A decision takes over the rewards and the ending of the slices in which its lane waited. A lane's last decision
    only lends its value, and is marked as none, unless its match ended. `potential` has a weight for each input:
    each change of that sum is paid at once, and taken back when the match ends.
    """
    job = np.array([(tracks[0].shape[1], *rows, discount, gae_lambda, *pull)], _JOB)
    kernel()(job, slice_addresses(tracks)[:, 0].copy(), potential, np.zeros((SCRATCH_ROWS, LANES), np.float32))


@functools.cache
def kernel() -> Callable[..., int]:
    templates = Templates(__name__)
    templates.helpers(_look_back)
    arguments = numba.from_dtype(_JOB)[::1], numba.int64[::1], numba.float32[::1], numba.float32[:, ::1]
    made: Callable[..., int] = templates.function(_estimate, numba.int64(*arguments))
    return made


def _look_back(job: np.record, at: int, lane: int, scratch: int) -> None:
    sample, later = floats(at + 4 * lane), floats(scratch + 4 * lane)
    if sample[job.done_row * LANES]:
        later[FOLLOWED * LANES], later[ENDING * LANES] = 1, sample[job.done_row * LANES]
        for row in range(REWARD, SCRATCH_ROWS):
            later[row * LANES] = 0
    later[REWARD * LANES] += sample[job.reward_row * LANES]
    if not sample[job.decided_row * LANES]:
        return
    value, potential = sample[job.value_row * LANES], later[POTENTIAL * LANES]
    if later[ENDING * LANES] == CUT_SHORT:  # This state stands in for the one that was never observed.
        later[VALUE * LANES], later[LATER_POTENTIAL * LANES] = value, potential
    reward = later[REWARD * LANES] + (later[LATER_POTENTIAL * LANES] - potential)
    surprise = reward + job.discount * later[VALUE * LANES] - value if later[FOLLOWED * LANES] else ZERO
    advantage = surprise + job.discount * job.gae_lambda * later[ADVANTAGE * LANES]
    distance, goes_on = sample[job.distance * LANES], later[FOLLOWED * LANES] and not later[ENDING * LANES]
    approach = distance - later[DISTANCE * LANES] + job.gae_lambda * later[APPROACH * LANES] if goes_on else ZERO
    bonus = approach * (job.level + job.slope * sample[job.switch * LANES])
    # The value's target is the sum of these two. It need not foresee the bonus, which would swamp the game's rewards.
    sample[job.advantage_row * LANES], sample[job.value_row * LANES] = advantage + bonus, value - bonus
    later[ADVANTAGE * LANES], later[DISTANCE * LANES], later[APPROACH * LANES] = advantage, distance, approach
    sample[job.reward_row * LANES], sample[job.done_row * LANES] = later[REWARD * LANES], later[ENDING * LANES]
    sample[job.decided_row * LANES] = later[FOLLOWED * LANES]
    later[FOLLOWED * LANES], later[ENDING * LANES], later[REWARD * LANES] = 1, 0, 0
    later[VALUE * LANES], later[LATER_POTENTIAL * LANES] = value, potential


def _estimate(jobs: np.ndarray, firsts: np.ndarray, weights: np.ndarray, scratch: np.ndarray) -> int:
    job, potential = jobs[0], floats(scratch.ctypes.data)
    for first in firsts:
        scratch[:] = 0
        for index in range(job.slices - 1, -1, -1):
            at = first + index * job.size_row * ROW
            scratch[POTENTIAL] = 0
            for row in range(len(weights)):
                for lane in range(LANES):
                    potential[lane] += weights[row] * floats(at)[row * LANES + lane]
            for lane in range(LANES):
                _look_back(job, at, lane, scratch.ctypes.data)
    return 0
