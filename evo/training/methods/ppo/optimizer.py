"""Adam (Kingma and Ba, 2015), with Muon (Jordan et al., 2024) for the weights of the hidden layers."""

import functools
import math
from collections.abc import Callable

import numba
import numpy as np

from evo.jit.addresses import call, floats, records_at
from evo.jit.lanes import LANES, ROW
from evo.jit.rows import load_row, magnitudes, roots, splat, store_row, where_negative
from evo.nets.matmul import Product, matmul
from evo.nets.mlp import Mlp, aligned_zeros, kernel_templates, padded, transpose

_BETA1, _BETA2, _EPSILON, _MAX_NORM = np.float32(0.9), np.float32(0.99), np.float32(1e-8), np.float32(1)
# The quintic of Muon's Newton-Schulz iteration, which takes a matrix's singular values to near 1.
_ITERATIONS, _A, _B, _C = 5, np.float32(3.4445), np.float32(-4.775), np.float32(2.0315)
_ZERO, _ONE = np.float32(0), np.float32(1)
# A dead neuron's moments would fade into subnormal numbers, on which a CPU is many times slower.
_LEAST_FIRST, _LEAST_SECOND = np.float32(1e-10), np.float32(1e-24)

# Muon works on X of shape (long, short): the weights, or their transpose. Its routines give X'X, a square and XP.
LAYER = np.dtype(
    [(name, "i8") for name in ("first", "inputs", "columns", "transposed", "long", "short", "gram", "square", "apply")]
)
# Addresses, then the number of layers and the bytes of the parameters. The four from `x` on are Muon's work memory.
_ADDRESSES = (
    "layers",
    "parameters",
    "transposed",
    "first",
    "second",
    "corrections",
    "x",
    "product",
    "gram",
    "polynomial",
)
_JOB = np.dtype([(name, "i8") for name in (*_ADDRESSES, "layer_count", "bytes")])


class Optimizer:
    """Holds the parameters, and their transposes for the backward pass."""

    def __init__(self, mlp: Mlp, parameters: np.ndarray):
        self.parameters, self.transposed = aligned_zeros(len(parameters)), aligned_zeros(mlp.transposed_size)
        self.moments, self.corrections = aligned_zeros(2, len(parameters)), np.zeros(2, np.float32)
        layers: list[tuple[int, ...]] = []
        for first, inputs, columns, transposed in mlp.matrices:
            short, long = sorted((padded(inputs), columns))
            shapes = (short, long, (1, short)), (short, short, (short, 1)), (long, short, (short, 1))
            hidden = len(layers) + 1 < len(mlp.matrices)
            routines = [
                matmul(Product(m, short, k, strides, short, short)) if hidden else 0 for m, k, strides in shapes
            ]
            layers.append((first, inputs, columns, transposed, long, short, *routines))
        self._mlp, self._layers = mlp, np.array(layers, LAYER)
        self._work = aligned_zeros(4, int((self._layers["long"] * self._layers["short"]).max()))
        parts = self._layers, self.parameters, self.transposed, *self.moments, self.corrections, *self._work
        self._job = np.array([(*(part.ctypes.data for part in parts), len(layers), 4 * len(parameters))], _JOB)
        self.load(parameters)

    def load(self, parameters: np.ndarray) -> None:
        self.parameters[:] = parameters
        for layer, (_, inputs, columns, first) in zip(self._mlp.layers(parameters), self._mlp.matrices, strict=True):
            self.transposed[first : first + columns * padded(inputs)].reshape(columns, -1)[
                : layer.shape[1], :inputs
            ] = layer[:-1].T

    def step(self, gradients: np.ndarray, share: float, rate: float, decay: float) -> bool:
        """Descend along `share` of the sum of `gradients`' rows. If that is not finite, only return False."""
        return math.isfinite(kernel()(self._job, gradients, share, rate, decay))


@functools.cache
def kernel() -> Callable[..., float]:
    templates = kernel_templates(__name__)
    templates.subroutines(_norm, _scale, _mix, _orthogonalise, _muon, _adam)
    number = numba.float32
    signature = number(numba.from_dtype(_JOB)[::1], number[:, ::1], number, number, number)
    step: Callable[..., float] = templates.function(_step, signature)
    return step


# Below, arrays are addresses and sizes are bytes, which are always whole rows.


def _norm(values: int, size: int, spare: int) -> np.float32:
    sums, total = splat(_ZERO), _ZERO
    for at in range(0, size, ROW):
        sums = sums + load_row(values + at) * load_row(values + at)
    store_row(spare, sums)
    for lane in range(LANES):
        total += floats(spare)[lane]
    return np.float32(math.sqrt(total))


def _scale(target: int, source: int, size: int, factor: np.float32) -> None:
    for at in range(0, size, ROW):
        store_row(target + at, load_row(source + at) * factor)


def _mix(target: int, other: int, size: int, own_share: np.float32, other_share: np.float32) -> None:
    for at in range(0, size, ROW):
        store_row(target + at, own_share * load_row(target + at) + other_share * load_row(other + at))


def _orthogonalise(job: np.record, layer: np.record) -> None:
    size = 4 * layer.long * layer.short
    _scale(job.x, job.x, size, _ONE / (_norm(job.x, size, job.product) + _EPSILON))
    for _ in range(_ITERATIONS):
        call(layer.gram, job.gram, job.x, job.x)
        call(layer.square, job.polynomial, job.gram, job.gram)
        _mix(job.polynomial, job.gram, 4 * layer.short * layer.short, _C, _B)
        call(layer.apply, job.product, job.x, job.polynomial)
        _mix(job.x, job.product, size, _A, _ONE)


def _muon(job: np.record, layer: np.record, gradient: int, momentum: int) -> None:
    """Replace the gradient by its orthogonalised Nesterov momentum, about as large as one of Adam's steps."""
    size, tall = 4 * layer.inputs * layer.columns, layer.columns == layer.short
    _mix(gradient, momentum, size, _ONE - _BETA1, _BETA1)
    for at in range(0, 4 * layer.long * layer.short, ROW):
        store_row(job.x + at, load_row(gradient + at) if tall and at < size else splat(_ZERO))
    if not tall:
        transpose(gradient, layer.columns, layer.inputs, layer.columns, job.x, layer.short)
    _orthogonalise(job, layer)
    if not tall:
        transpose(job.x, layer.short, layer.columns, layer.inputs, gradient, layer.columns)
    _scale(gradient, job.x if tall else gradient, size, np.float32(0.2) * np.float32(math.sqrt(np.float32(layer.long))))


def _adam(job: np.record, gradient: int, begin: int, end: int) -> None:
    of_first, of_second = floats(job.corrections)[0], floats(job.corrections)[1]
    for at in range(begin, end, ROW):
        spread = roots(load_row(job.second + at) / of_second) + _EPSILON
        store_row(gradient + at, load_row(job.first + at) / of_first / spread)


def _step(
    jobs: np.ndarray, gradients: np.ndarray, share: np.float32, rate: np.float32, decay: np.float32
) -> np.float32:
    job, total = jobs[0], int(np.int64(gradients.ctypes.data))
    for chunk in range(1, len(gradients)):
        _mix(total, total + chunk * job.bytes, job.bytes, _ONE, _ONE)
    norm = _norm(total, job.bytes, job.x) * share
    if not norm < np.inf:
        return norm
    limit, corrections = _MAX_NORM / (norm + _EPSILON), floats(job.corrections)
    _scale(total, total, job.bytes, share * limit if limit < _ONE else share)
    corrections[0] = _BETA1 * corrections[0] + (_ONE - _BETA1)
    corrections[1] = _BETA2 * corrections[1] + (_ONE - _BETA2)
    for at in range(0, job.bytes, ROW):
        gradient = load_row(total + at)
        mean = _BETA1 * load_row(job.first + at) + (_ONE - _BETA1) * gradient
        square = _BETA2 * load_row(job.second + at) + (_ONE - _BETA2) * gradient * gradient
        store_row(job.first + at, where_negative(magnitudes(mean) - _LEAST_FIRST, splat(_ZERO), mean))
        store_row(job.second + at, where_negative(square - _LEAST_SECOND, splat(_ZERO), square))
    done, layers = 0, records_at(job.layers, job.layer_count, LAYER)
    for layer in layers:
        if layer.gram:
            _adam(job, total, done, 4 * layer.first)
            _muon(job, layer, total + 4 * layer.first, job.first + 4 * layer.first)
            done = 4 * (layer.first + layer.inputs * layer.columns)
    _adam(job, total, done, job.bytes)
    for at in range(0, job.bytes, ROW):
        old = load_row(job.parameters + at)
        store_row(job.parameters + at, old - rate * (load_row(total + at) + decay * old))
    for layer in layers:
        source, target = job.parameters + 4 * layer.first, job.transposed + 4 * layer.transposed
        transpose(source, layer.columns, layer.inputs, layer.columns, target, -(-layer.inputs // LANES) * LANES)
    return norm
