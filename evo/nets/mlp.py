"""A multilayer perceptron's forward and backward passes, for learning from gradients.

The parameters are one flat array. Each layer has a matrix with a row for each input and then one for the biases, and
its columns are padded with zeros to a multiple of LANES. The passes use *work* memory with a line for each sample:
the values of every layer, inputs first, and then the loss's gradient with respect to each of those.
"""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evo.jit.addresses import call, records_at
from evo.jit.compiling import Templates, aligned_rows
from evo.jit.lanes import LANES
from evo.jit.rows import transpose_square
from evo.nets.matmul import Product, Start, matmul

CEILINGS = {"relu": math.inf, "clamp": 1.0}  # the hidden activations that have a backward pass
BLOCK = 4 * LANES  # samples whose weight gradients are summed together

# A pass is a list of products. Offsets are in bytes.
PRODUCT = np.dtype([(name, np.int64) for name in ("routine", "c", "a", "b")])


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    return aligned_rows(padded(math.prod(shape)) // LANES).ravel()[: math.prod(shape)].reshape(shape)


class Matrix(NamedTuple):
    """Where a layer's weights are among the parameters, and its transpose among the transposed ones."""

    first: int
    inputs: int
    columns: int  # padded
    first_transposed: int


@dataclass(frozen=True)
class Mlp:
    """The shape. The last layer has no activation."""

    widths: tuple[int, ...]  # of the inputs, the hidden layers and the outputs
    activation: str = "relu"

    @functools.cached_property
    def matrices(self) -> list[Matrix]:
        found = [Matrix(0, 0, 0, 0)]
        for inputs, outputs in itertools.pairwise(self.widths):
            first, rows, columns, transposed = found[-1]
            found.append(
                Matrix(first + (rows + 1) * columns, inputs, padded(outputs), transposed + columns * padded(rows))
            )
        return found[1:]

    @property
    def size(self) -> int:
        """How many floats the parameters take."""
        return self.matrices[-1].first + (self.matrices[-1].inputs + 1) * self.matrices[-1].columns

    @property
    def transposed_size(self) -> int:
        return self.matrices[-1].first_transposed + self.matrices[-1].columns * padded(self.matrices[-1].inputs)

    @functools.cached_property
    def values(self) -> list[int]:
        """Where each layer's values begin in a line of work memory; the last entry is where the gradients begin."""
        return list(itertools.accumulate(map(padded, self.widths), initial=0))

    @property
    def line(self) -> int:
        """Floats for one sample. An odd number of vectors spreads the lines over the cache's sets."""
        return 2 * self.values[-1] + LANES

    def layers(self, parameters: np.ndarray) -> list[np.ndarray]:
        """Return views of shape (inputs + 1, outputs), with the biases in the last row."""
        return [
            parameters[first : first + (inputs + 1) * columns].reshape(-1, columns)[:, :outputs]
            for (first, inputs, columns, _), outputs in zip(self.matrices, self.widths[1:], strict=True)
        ]


@functools.lru_cache(maxsize=32)
def forward_pass(mlp: Mlp) -> np.ndarray:
    """For `run_pass` with the parameters: fills in the values of LANES samples from their inputs."""
    products = []
    for layer, (first, inputs, columns, _) in enumerate(mlp.matrices):
        ceiling = CEILINGS[mlp.activation] if layer + 1 < len(mlp.matrices) else None
        product = Product(LANES, mlp.widths[layer + 1], inputs, (mlp.line, 1), columns, mlp.line, Start.BIAS, ceiling)
        products.append((matmul(product), 4 * mlp.values[layer + 1], 4 * mlp.values[layer], 4 * first))
    return np.array(products, PRODUCT)


@functools.lru_cache(maxsize=32)
def backward_pass(mlp: Mlp, last_inputs: int) -> np.ndarray:
    """For `run_pass` with the transposed weights: carries the gradients of LANES samples back from their outputs.

    Of the inputs, only so many at the end are sure to get theirs.
    """
    products, gradients = [], mlp.values[-1]
    for layer in reversed(range(not last_inputs, len(mlp.matrices))):
        width, gating = padded(mlp.widths[layer]), (CEILINGS[mlp.activation], -gradients) if layer else (None, None)
        skipped = 0 if layer else (mlp.widths[0] - last_inputs) // LANES * LANES
        shape = LANES, mlp.widths[layer] - skipped, mlp.widths[layer + 1]
        product = Product(*shape, (mlp.line, 1), width, mlp.line, Start.ZERO, *gating)
        target, weights = gradients + mlp.values[layer] + skipped, mlp.matrices[layer].first_transposed + skipped
        offsets = target, gradients + mlp.values[layer + 1], weights
        products.append((matmul(product), *(4 * offset for offset in offsets)))
    return np.array(products, PRODUCT)


@functools.lru_cache(maxsize=32)
def weight_pass(mlp: Mlp) -> np.ndarray:
    """For `add_weight_gradients`, over BLOCK samples. Each line must end with a 1."""
    products, gradients = [], mlp.values[-1]
    for layer, (first, inputs, columns, _) in enumerate(mlp.matrices):
        for rows, source, target in ((inputs, mlp.values[layer], first), (1, mlp.line - 1, first + inputs * columns)):
            product = Product(rows, mlp.widths[layer + 1], BLOCK, (1, mlp.line), mlp.line, columns, Start.C)
            products.append((matmul(product), 4 * target, 4 * source, 4 * (gradients + mlp.values[layer + 1])))
    return np.array(products, PRODUCT)


def work_memory(mlp: Mlp, samples: int) -> np.ndarray:
    work = aligned_zeros(samples, mlp.line)
    work[:, -1] = 1
    return work


def run_pass(products: int, count: int, work: int, weights: int) -> None:
    for product in records_at(products, count, PRODUCT):
        call(product.routine, work + product.c, work + product.a, weights + product.b)


def add_weight_gradients(products: int, count: int, work: int, gradient: int) -> None:
    for product in records_at(products, count, PRODUCT):
        call(product.routine, gradient + product.c, work + product.a, work + product.b)


def transpose(source: int, source_stride: int, rows: int, columns: int, target: int, target_stride: int) -> None:
    """Both sides must be padded to whole vectors. The target's padding becomes zero."""
    for row in range(0, rows, LANES):
        for column in range(0, columns, LANES):
            corners = source + 4 * (row * source_stride + column), target + 4 * (column * target_stride + row)
            transpose_square(corners[0], source_stride, rows - row, columns - column, corners[1], target_stride)


@functools.cache
def _shared() -> Templates:
    templates = Templates(__name__)
    templates.subroutines(run_pass, add_weight_gradients, transpose)
    return templates


def kernel_templates(module: str, key: str = "", **injected: object) -> Templates:
    """Return templates of `module` that may call the three functions above."""
    shared = {name: _shared().namespace[name] for name in ("run_pass", "add_weight_gradients", "transpose")}
    return Templates(module, _shared().key + key, **shared, **injected)
