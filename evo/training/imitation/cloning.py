"""Behavioural cloning: a network that does what a recording did, by the likelihood of its decisions."""

import functools
from collections.abc import Callable

import numba
import numpy as np

from evo.jit.lanes import LANES
from evo.nets.mlp import (
    BLOCK,
    PRODUCT,
    add_weight_gradients,
    aligned_zeros,
    backward_pass,
    forward_pass,
    kernel_templates,
    run_pass,
    weight_pass,
    work_memory,
)
from evo.nets.network import Network
from evo.progress import Progress
from evo.rng import Rng
from evo.training import normalizer
from evo.training.demonstrations import Decisions
from evo.training.methods.ppo.optimizer import Optimizer
from evo.training.methods.ppo.policy import ActorCritic
from sims import math
from sims.controls import THRESHOLD, Kind
from sims.errors import UserError, notice
from sims.game import Game

_MINIBATCH, _MOST_UPDATES, _MOST_EPOCHS, _CHECKS = 256, 12_000, 120, 40
_LEARNING_RATE, _DECAY = 0.02, 0.02
_LASSO = 0.04  # A player heeds few of the inputs, and from minutes of play the others would be learnt by heart.
_STRETCHES, _HELD_OUT = 100, 10  # Every tenth stretch is held out. Single steps would have near twins on both sides.
_MOST_CHECKED, _LEAST_KINDS = 4096, 200
_AXIS_WEIGHT, _AXIS_AGREES, _LEAST_AXIS_NOISE = 4.0, 0.25, 0.03


def clone(policy: ActorCritic, recording: Decisions, temperature: float, rng: Rng) -> Network:
    """Return the network that best predicts a part of the recording that it did not learn from."""
    game, count = policy.game, len(recording.inputs)
    fed = policy.features.of(recording.inputs)
    statistics = normalizer.with_batch(normalizer.no_statistics(policy.inputs), fed.astype(np.float64))
    normalization, allowed = normalizer.normalization(statistics, game), _allowed(game, recording)
    inputs = (fed - normalization.mean) * normalization.scale
    is_held_out = _held_out(recording.inputs)
    taught, checked = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
    checked = checked[:: 1 + len(checked) // _MOST_CHECKED]
    passes, best = _Passes(policy, rng), (np.inf, np.zeros(0), np.zeros(0))
    updates = _CHECKS * (1 + min(_MOST_UPDATES, _MOST_EPOCHS * count // _MINIBATCH) // _CHECKS)
    with Progress("Cloning") as progress:
        for update in range(1, updates + 1):
            progress.update(update / updates)
            rows = taught[rng.below(len(taught), _MINIBATCH)]
            errors = _errors(game, passes.forward(inputs[rows]), recording.outputs[rows], allowed[rows])
            gradients = np.where(policy.kinds == Kind.AXIS, _AXIS_WEIGHT * errors, errors)
            passes.descend(gradients, _LEARNING_RATE * (1.02 - update / updates))
            if update % (updates // _CHECKS) == 0:
                errors = _errors(game, passes.forward(inputs[checked]), recording.outputs[checked], allowed[checked])
                if (loss := float(np.square(errors).sum())) < best[0]:
                    best = loss, passes.optimizer.parameters.copy(), errors
    _, parameters, errors = best
    for at in np.flatnonzero(policy.kinds == Kind.AXIS).tolist():  # Logistic noise has this mean size, times 1.39.
        parameters[policy.mlp.size + at] = math.log(max(float(np.abs(errors[:, at]).mean()) / 1.39, _LEAST_AXIS_NOISE))
    agrees = (np.abs(errors) < np.where(policy.kinds == Kind.AXIS, _AXIS_AGREES, 0.5)).all(axis=1).mean()
    notice(f"From {count:,} decisions, the clone foresees {agrees:.0%} of those that were kept from it.")
    return policy.network(parameters, normalization, temperature)


def _held_out(inputs: np.ndarray) -> np.ndarray:
    """Return which decisions to check on. One that recurs, as when a bot plays itself, is never taught as well."""
    _, firsts, kinds = np.unique(inputs, axis=0, return_index=True, return_inverse=True)
    stretches = np.argsort(np.argsort(firsts))[kinds.ravel()] * _STRETCHES // len(firsts)
    if len(firsts) < _LEAST_KINDS:  # In so small a game, every position is needed.
        stretches = np.arange(len(inputs)) * _STRETCHES // len(inputs)
    return np.asarray(stretches % _HELD_OUT == _HELD_OUT // 2)


def _allowed(game: Game, recording: Decisions) -> np.ndarray:
    """Return which outputs count in each decision: those of its seat that the mask does not forbid."""
    allowed = np.ones(recording.outputs.shape, bool)
    for head in game.encoding.heads:
        own = allowed[:, head.first : head.first + head.size]
        own &= ((recording.seats == head.seat) | (head.seat is None))[:, None]
        if head.legal is not None:
            own &= recording.observations[:, head.legal : head.legal + head.size] != 0
    return allowed


def _errors(game: Game, outputs: np.ndarray, wanted: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Return each chance or axis less what was done, which is the gradient of the cross-entropy or squared error."""
    expected = outputs.astype(np.float64)
    for head in game.encoding.heads:
        own, legal = (array[:, head.first : head.first + head.size] for array in (expected, allowed))
        if head.kind is Kind.BUTTON:
            own[:] = 1 / (1 + _exp(THRESHOLD - own))
        elif head.kind is Kind.CHOICE:
            own[:] = legal * _exp(own - own.max(axis=1, keepdims=True, where=legal != 0, initial=-np.inf))
            own /= own.sum(axis=1, keepdims=True) + 1e-30
        else:  # Beyond the end of an axis is as good as at it.
            done = wanted[:, head.first, None]
            own[:] = np.where(own * done >= 1, np.where(np.abs(done) == 1, done, own), own)
    return np.asarray((expected - wanted) * allowed)


def _exp(numbers: np.ndarray) -> np.ndarray:
    """By squaring, which gives the same bits on every CPU, as `np.exp` may not."""
    powers = 1 + numbers.clip(-30, 30) / 4096
    for _ in range(12):
        powers *= powers
    return np.asarray(powers)


class _Passes:
    """A network's forward pass, and a step of descent from the gradients at its outputs."""

    def __init__(self, policy: ActorCritic, rng: Rng):
        self._mlp, self._outputs = policy.mlp, policy.game.outputs
        self.optimizer = Optimizer(policy.mlp, policy.random_parameters(rng))
        self._work, self._gradient = work_memory(policy.mlp, _MOST_CHECKED), aligned_zeros(1, policy.size)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        mlp, work = self._mlp, self._work[: -(-len(inputs) // LANES) * LANES]
        work[: len(inputs), : inputs.shape[1]] = inputs
        _kernel()(forward_pass(mlp), work, self.optimizer.parameters, False)
        return work[: len(inputs), mlp.values[-2] : mlp.values[-2] + self._outputs]

    def descend(self, gradients: np.ndarray, rate: float) -> None:
        mlp, work = self._mlp, self._work[: len(gradients)]
        work[:, mlp.values[-1] + mlp.values[-2] :][:, : self._outputs] = gradients
        self._gradient[:] = 0
        _kernel()(backward_pass(mlp, 0), work, self.optimizer.transposed, False)
        _kernel()(weight_pass(mlp), work, self._gradient[0], True)
        if not self.optimizer.step(self._gradient, 1 / len(gradients), rate, _DECAY):
            raise UserError("The recording cannot be learnt: it has an observation that is huge or not finite.")
        weights = mlp.layers(self.optimizer.parameters)[0][:-1]
        weights -= weights.clip(-_LASSO * rate, _LASSO * rate)  # The backward pass does not read this layer.


@functools.cache
def _kernel() -> Callable[[np.ndarray, np.ndarray, np.ndarray, bool], int]:
    arguments = numba.from_dtype(PRODUCT)[::1], numba.float32[:, ::1], numba.float32[::1], numba.boolean
    kernel: Callable[..., int] = kernel_templates(__name__).function(_over_lines, numba.int64(*arguments))
    return kernel


def _over_lines(products: np.ndarray, work: np.ndarray, weights: np.ndarray, sums_gradients: bool) -> int:
    for first in range(0, len(work), BLOCK if sums_gradients else LANES):
        if sums_gradients:
            add_weight_gradients(products.ctypes.data, len(products), work[first].ctypes.data, weights.ctypes.data)
        else:
            run_pass(products.ctypes.data, len(products), work[first].ctypes.data, weights.ctypes.data)
    return 0
