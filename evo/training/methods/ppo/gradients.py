"""A minibatch's gradient, in chunks of a fixed size that are summed in a fixed order, by any number of threads."""

from typing import NamedTuple

import numpy as np

from evo.engine.controllers.codec import codec_of
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES
from evo.nets.mlp import BLOCK, aligned_zeros, backward_pass, forward_pass, weight_pass, work_memory
from evo.threads import Threads
from evo.training.methods.ppo import loss
from evo.training.methods.ppo.optimizer import Optimizer
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.samples import slice_rows


class Weights(NamedTuple):
    """Of the loss's terms."""

    advantage_scale: float
    clip: float
    value: float
    entropy: float
    magnet: float
    barrier: float


class Gradients:
    """`length` is how many slices the gradient flows back through, a multiple of BLOCK / LANES."""

    def __init__(self, policy: ActorCritic, optimizer: Optimizer, average: np.ndarray, length: int = BLOCK // LANES):
        self.policy, self.length, self._parameters, mlp = policy, length, optimizer.parameters, policy.mlp
        self._temperatures, self._codec = np.ones((2, policy.game.outputs), np.float32), codec_of(policy.game)
        self._passes = forward_pass(mlp), backward_pass(mlp, policy.memory), weight_pass(mlp)
        self._words = (
            *(array.ctypes.data for array in (optimizer.parameters, optimizer.transposed, average)), self._codec.table,
            *(array.ctypes.data for array in (*self._passes, *self._temperatures)), *map(len, self._passes[:2]),
            mlp.line, mlp.values[-2], mlp.values[-1], mlp.size, length, *slice_rows(policy),
        )  # fmt: skip
        self._memory: list[tuple[int, int, object]] = []  # for each thread: work and scratch memory, and their owner
        self._gradients = aligned_zeros(0, policy.size)

    def prepare(self, weights: Weights) -> None:
        """Take the present parameters as those that drew the samples."""
        self._loss = np.array([(*self._words, *weights)], loss.LOSS)
        self._temperatures[1] = self.policy.temperatures(self._parameters)

    def of(self, chunks: np.ndarray, threads: Threads) -> tuple[np.ndarray, np.ndarray]:
        """Return each chunk's gradient, and the loss's SUMS. `chunks` has the addresses of slices, (chunks, slices)."""
        count, policy = min(threads.count, len(chunks)), self.policy
        while len(self._memory) < count:
            scratch = aligned_rows(loss.scratch_rows(policy.game.outputs, policy.memory))
            lines = work_memory(policy.mlp, (self.length + 1) * LANES)
            self._memory.append((lines.ctypes.data, scratch.ctypes.data, (lines, scratch)))
        if len(self._gradients) < len(chunks):
            self._gradients = aligned_zeros(len(chunks), policy.size)
        self._temperatures[0] = policy.temperatures(self._parameters)
        sums, kernel = np.zeros((len(chunks), loss.SUMS), np.float32), loss.gradient_kernel()

        def work(thread: int, own: slice) -> None:
            kernel(self._loss, chunks[own], self._gradients[own], sums[own], *self._memory[thread][:2])

        threads.map(work, threads.portions(len(chunks)), count)
        return self._gradients[: len(chunks)], np.add.reduce(sums, axis=0, dtype=np.float64)
