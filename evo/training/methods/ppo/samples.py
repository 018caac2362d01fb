"""How a rollout's samples are laid out.

A *track* is one side of one group through a rollout, and a *slice* is one moment of it: LANES samples,
a field to a row.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from evo.jit.addresses import floats
from evo.jit.compiling import Templates
from evo.jit.lanes import LANES, ROW
from evo.nets.mlp import BLOCK, aligned_zeros
from evo.training.methods.ppo.policy import ActorCritic

ENDED, CUT_SHORT = 1, 2  # in the row `done`: the match ended by its rules, or at a limit


class SliceRows(NamedTuple):
    """Row numbers. The normalised inputs come first."""

    memory: int  # as it was fed in
    outputs: int
    drawn: int  # the outputs with their noise; minus infinity where that output cannot be chosen
    spare: int
    value: int
    reward: int
    done: int  # not 0 if the match ended before the next decision
    decided: int  # 0 in a lane that waits for its turn, or holds its controls
    advantage: int
    size: int


class Samples(NamedTuple):
    slices: np.ndarray  # their addresses, with a row for each track. They hold decisions only
    decisions: int  # how many there are. A few may come twice, to fill the last slices
    advantage_size: float  # the root mean square
    owns: object  # whatever the addresses point into


def slice_rows(policy: ActorCritic) -> SliceRows:
    memory, actions = policy.inputs, policy.game.outputs
    outputs = memory + policy.memory
    return SliceRows(memory, outputs, outputs + actions, *range(outputs + 2 * actions, outputs + 2 * actions + 7))


def slice_addresses(tracks: list[np.ndarray]) -> np.ndarray:
    """Shapes: arrays of (tracks, slices, rows, LANES) -> (all their tracks, slices)."""
    firsts = np.concatenate([own.ctypes.data + np.arange(len(own)) * own.strides[0] for own in tracks])
    return np.asarray(firsts[:, None] + np.arange(tracks[0].shape[1]) * tracks[0].strides[1])


def decisions_of(tracks: list[np.ndarray], rows: SliceRows, length: int) -> Samples:
    """Return a rollout's decisions in tracks of `length` slices, without the gaps in which a lane waited."""
    addresses = slice_addresses(tracks)
    advantages = np.concatenate([own[:, :, rows.advantage] for own in tracks])
    decided = np.concatenate([own[:, :, rows.decided] for own in tracks]) != 0
    if not (decisions := int(np.count_nonzero(decided))):
        return Samples(addresses[:0], 0, 0.0, None)
    size = float(np.sqrt(np.square(advantages[decided], dtype=np.float64).mean()))
    if decided[:, :-1].all() and (addresses.shape[1] - 1) % max(length, BLOCK // LANES) == 0:
        return Samples(addresses[:, :-1].reshape(-1, length), decisions, size, tracks)
    track, lane, index = np.nonzero(decided.swapaxes(1, 2))
    packed = _packed(addresses[track, index] + 4 * lane, np.diff(track * LANES + lane, append=-1) != 0, rows, length)
    return Samples(slice_addresses([packed]), decisions, size, packed)


def _packed(samples: np.ndarray, is_last: np.ndarray, rows: SliceRows, length: int) -> np.ndarray:
    """Lay the samples at these addresses end to end, and cut them into tracks. The first ones fill up the end."""
    unit = max(BLOCK, LANES * length)
    order = np.arange(-(-len(samples) // unit) * unit).reshape(-1, LANES, length).swapaxes(1, 2) % len(samples)
    packed = aligned_zeros(len(order), length, rows.size, LANES)
    _kernel()(samples[order].ravel(), packed.ctypes.data, rows.size)
    packed[:, :, rows.done][is_last[order]] = CUT_SHORT  # so that no memory flows on into the next lane's decisions
    return packed


@functools.cache
def _kernel() -> Callable[[np.ndarray, int, int], int]:
    signature = numba.int64(numba.int64[::1], numba.int64, numba.int64)
    kernel: Callable[[np.ndarray, int, int], int] = Templates(__name__).function(_gather, signature)
    return kernel


def _gather(samples: np.ndarray, slices: int, rows: int) -> int:
    for number in range(len(samples)):
        source, target = floats(samples[number]), floats(slices + number // LANES * rows * ROW + number % LANES * 4)
        for row in range(rows):
            target[row * LANES] = source[row * LANES]
    return 0
