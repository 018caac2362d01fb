"""A minibatch's chunks as tasks for a cluster, with the bits that they have on this machine."""

import threading
from typing import NamedTuple

import numpy as np

from evo.engine.arena import Arena
from evo.jit.compiling import rows_at
from evo.jit.lanes import LANES
from evo.nets.mlp import aligned_zeros
from evo.threads import Threads
from evo.training.methods.ppo.gradients import Gradients, Weights
from evo.training.methods.ppo.optimizer import Optimizer
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.samples import slice_rows
from sims.game import Game

# Below this many samples times weights, a minibatch is done here sooner than it would come back.
WORTH_SENDING = 2**30

_own = threading.local()


class _Task(NamedTuple):
    shape: tuple[tuple[int, ...], str, int]  # the policy's hidden layers, activation and memory
    length: int
    weights: Weights
    temperatures: np.ndarray  # with which the samples were drawn
    parameters: np.ndarray
    average: np.ndarray
    samples: np.ndarray  # (chunks, slices, rows, LANES)


class ClusterGradients(Gradients):
    def __init__(self, arena: Arena, policy: ActorCritic, optimizer: Optimizer, average: np.ndarray, length: int):
        super().__init__(policy, optimizer, average, length)
        self._arena, self._average = arena, average

    def prepare(self, weights: Weights) -> None:
        super().prepare(weights)
        self._weights = weights

    def by_chunk(self, chunks: np.ndarray, threads: Threads) -> tuple[np.ndarray, np.ndarray]:
        policy, rows = self.policy, slice_rows(self.policy).size
        if chunks.size * LANES * policy.size < WORTH_SENDING:
            return super().by_chunk(chunks, threads)
        samples = np.array([[rows_at(address, rows) for address in chunk] for chunk in chunks.tolist()])
        shape = policy.hidden, policy.activation, policy.memory
        common = shape, self.length, self._weights, self._temperatures[1], self._parameters, self._average
        parts = np.array_split(samples, min(self._arena.workers, len(samples)))
        gradients, sums = zip(*self._arena.map(_work_out, [_Task(*common, part) for part in parts]), strict=True)
        return np.concatenate(gradients), np.concatenate(sums)


def _work_out(game: Game, task: _Task) -> tuple[np.ndarray, np.ndarray]:
    if getattr(_own, "made_for", None) != (game, task.shape, task.length):
        policy = ActorCritic(game, *task.shape)
        _own.optimizer, _own.average = Optimizer(policy.mlp, task.parameters), aligned_zeros(policy.size)
        _own.gradients = Gradients(policy, _own.optimizer, _own.average, task.length)
        _own.made_for, _own.threads = (game, task.shape, task.length), Threads(1)
    _own.optimizer.load(task.parameters)
    _own.gradients.prepare(task.weights)
    _own.average[:], _own.gradients._temperatures[1] = task.average, task.temperatures
    samples = aligned_zeros(*task.samples.shape)
    samples[:] = task.samples
    slices = np.arange(samples.shape[0] * samples.shape[1]).reshape(samples.shape[:2])
    gradients, sums = _own.gradients.by_chunk(samples.ctypes.data + slices * samples.strides[1], _own.threads)
    return gradients, sums
