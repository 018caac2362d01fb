"""Adam (Kingma and Ba, 2015), with Muon (Jordan et al., 2024) for the weights of the hidden layers."""

import functools
import math
from collections.abc import Callable

import numba
import numpy as np

from evo.jit.addresses import call, floats
from evo.jit.lanes import LANES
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


class Optimizer:
    """Holds the parameters, and their transposes for the backward pass."""

    def __init__(self, mlp: Mlp, parameters: np.ndarray):
        self.parameters, self.transposed = aligned_zeros(len(parameters)), aligned_zeros(mlp.transposed_size)
        self.moments, self.corrections = np.zeros((2, len(parameters)), np.float32), np.zeros(2, np.float32)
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
        self.load(parameters)

    def load(self, parameters: np.ndarray) -> None:
        self.parameters[:] = parameters
        for layer, (_, inputs, columns, first) in zip(self._mlp.layers(parameters), self._mlp.matrices, strict=True):
            self.transposed[first : first + columns * padded(inputs)].reshape(columns, -1)[
                : layer.shape[1], :inputs
            ] = layer[:-1].T

    def step(self, gradients: np.ndarray, share: float, rate: float, decay: float) -> bool:
        """Descend along `share` of the sum of `gradients`' rows. If that is not finite, only return False."""
        arrays = self.parameters, self.transposed, self.moments, self.corrections, self._work, gradients
        return math.isfinite(_kernel()(self._layers, *arrays, share, rate, decay))


@functools.cache
def _kernel() -> Callable[..., float]:
    constants = _BETA1, _BETA2, _EPSILON, _MAX_NORM, _A, _B, _C, _LEAST_FIRST, _LEAST_SECOND
    templates = kernel_templates(__name__, str(constants))
    templates.helpers(_norm, _orthogonalise, _muon, _adam)
    number, vector, table = numba.float32, numba.float32[::1], numba.float32[:, ::1]
    arguments = numba.from_dtype(LAYER)[::1], vector, vector, table, vector, table, table, number, number, number
    kernel: Callable[..., float] = templates.function(_step, number(*arguments))
    return kernel


def _norm(values: np.ndarray, sums: np.ndarray) -> np.float32:
    """In LANES running sums, which vectorise without being reordered."""
    sums[:LANES] = 0
    for first in range(0, len(values), LANES):
        for lane in range(LANES):
            sums[lane] += values[np.uint64(first + lane)] * values[np.uint64(first + lane)]
    return np.sqrt(sums[:LANES].sum())


def _orthogonalise(layer: np.record, work: np.ndarray) -> None:
    x, product = work[0, : layer.long * layer.short], work[1]
    gram, polynomial = work[2, : layer.short * layer.short], work[3]
    scale = _ONE / (_norm(x, product) + _EPSILON)
    for at in range(len(x)):
        x[at] *= scale
    for _ in range(_ITERATIONS):
        call(layer.gram, gram.ctypes.data, x.ctypes.data, x.ctypes.data)
        call(layer.square, polynomial.ctypes.data, gram.ctypes.data, gram.ctypes.data)
        for at in range(len(gram)):
            polynomial[at] = _B * gram[at] + _C * polynomial[at]
        call(layer.apply, product.ctypes.data, x.ctypes.data, polynomial.ctypes.data)
        for at in range(len(x)):
            x[at] = _A * x[at] + product[at]


def _muon(layer: np.record, gradient: np.ndarray, momentum: np.ndarray, work: np.ndarray) -> None:
    """Replace the gradient by its orthogonalised Nesterov momentum, about as large as one of Adam's steps."""
    for at in range(len(gradient)):
        gradient[at] = _BETA1 * momentum[at] + (_ONE - _BETA1) * gradient[at]
    x, own, tall = work[0].ctypes.data, gradient.ctypes.data, layer.columns == layer.short
    work[0, : layer.long * layer.short] = 0
    for at in range(len(gradient) if tall else 0):
        floats(x)[at] = gradient[at]
    transpose(own, layer.columns, 0 if tall else layer.inputs, layer.columns, x, layer.short)
    _orthogonalise(layer, work)
    transpose(x, layer.short, 0 if tall else layer.columns, layer.inputs, own, layer.columns)
    scale, source = np.float32(0.2) * np.sqrt(np.float32(layer.long)), floats(x if tall else own)
    for at in range(len(gradient)):
        gradient[at] = source[at] * scale


def _adam(gradient: np.ndarray, first: np.ndarray, second: np.ndarray, corrections: np.ndarray) -> None:
    of_first, of_second = corrections[0], corrections[1]
    for at in range(len(gradient)):
        gradient[at] = first[at] / of_first / (np.sqrt(second[at] / of_second) + _EPSILON)


def _step(
    layers: np.ndarray, parameters: np.ndarray, transposed: np.ndarray, moments: np.ndarray, corrections: np.ndarray,
    work: np.ndarray, gradients: np.ndarray, share: np.float32, rate: np.float32, decay: np.float32,
) -> np.float32:  # fmt: skip
    total, first, second = gradients[0], moments[0], moments[1]
    for chunk in range(1, len(gradients)):
        row = gradients[chunk]
        for at in range(len(total)):
            total[at] += row[at]
    norm = _norm(total, work[0]) * share
    if not norm < np.inf:
        return norm
    scale = share * min(_ONE, _MAX_NORM / (norm + _EPSILON))
    corrections[0], corrections[1] = (
        _BETA1 * corrections[0] + (_ONE - _BETA1),
        _BETA2 * corrections[1] + (_ONE - _BETA2),
    )
    for at in range(len(total)):
        total[at] *= scale
        mean = _BETA1 * first[at] + (_ONE - _BETA1) * total[at]
        square = _BETA2 * second[at] + (_ONE - _BETA2) * total[at] * total[at]
        first[at] = _ZERO if abs(mean) < _LEAST_FIRST else mean
        second[at] = _ZERO if square < _LEAST_SECOND else square
    done = 0
    for layer in layers:
        if layer.gram:
            begin, end = layer.first, layer.first + layer.inputs * layer.columns
            _adam(total[done:begin], first[done:begin], second[done:begin], corrections)
            _muon(layer, total[begin:end], first[begin:end], work)
            done = end
    _adam(total[done:], first[done:], second[done:], corrections)
    for at in range(len(total)):
        parameters[at] -= rate * (total[at] + decay * parameters[at])
    for layer in layers:
        source, target = parameters.ctypes.data + 4 * layer.first, transposed.ctypes.data + 4 * layer.transposed
        transpose(
            source, layer.columns, layer.inputs, layer.columns, target, (layer.inputs + LANES - 1) // LANES * LANES
        )
    return norm
