"""A wide layered network for two lanes at a time, with its neurons side by side in the vectors.

It gives the evaluator's bits, and is quicker where few lanes decide: in short pairings, or with a `hold`.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from evo.engine.controllers.unrolled import Layers
from evo.jit.addresses import IR_FLOAT, IR_INT, IR_LONG, IR_ROUTINE, pointer_at
from evo.jit.assembling import machine_code
from evo.jit.compiling import aligned_rows
from evo.jit.internals import HAS_AVX512
from evo.jit.lanes import LANES

_BLOCK = 64 if HAS_AVX512 else 32  # neurons whose sums for both lanes fit in the registers
_ADD_CYCLES = 4  # until a sum can be added to again


class Sparse(NamedTuple):
    routine: int  # `(weights, rows, first lane * LANES + second lane)`, which fills in the output rows of those lanes
    most_lanes: int  # for which it is quicker
    order: np.ndarray  # of the parameters: for each block of neurons, their biases and then each source's weights

    def weights(self, parameters: np.ndarray) -> np.ndarray:
        weights = aligned_rows(len(self.order) // LANES).ravel()
        return np.take(parameters, self.order, out=weights, mode="clip")


@functools.lru_cache(maxsize=64)
def sparse(layers: Layers) -> Sparse | None:
    """Return None for a network that is too narrow to gain."""
    shapes, parts, cycles = list(itertools.pairwise((layers.inputs, *layers.widths))), [], 0
    biases, weights = 0, sum(layers.widths)
    for sources, width in shapes:
        for first, size in _blocks(width):
            neurons = np.arange(first, first + size)  # Those past the layer's end get any weights, and are never read.
            parts += [biases + neurons, (weights + neurons * sources + np.arange(sources)[:, None]).ravel()]
            cycles += (sources + LANES) * max(_ADD_CYCLES, 2 * size // LANES)
        biases, weights = biases + width, weights + width * sources
    most_lanes = 2 * ((weights - biases) // cycles)
    return Sparse(machine_code(_written_out(layers)), most_lanes, np.concatenate(parts)) if most_lanes > 2 else None


def _blocks(width: int) -> list[tuple[int, int]]:
    """Return each block's first neuron and size."""
    return [(first, min(_BLOCK, -(-(width - first) // LANES) * LANES)) for first in range(0, width, _BLOCK)]


def _written_out(layers: Layers) -> ir.Function:
    function = ir.Function(ir.Module(), IR_ROUTINE, "sparse")
    builder = ir.IRBuilder(function.append_basic_block())
    weights, rows, pair = function.args
    lanes = builder.udiv(pair, IR_LONG(LANES)), builder.urem(pair, IR_LONG(LANES))
    values, stride = [pointer_at(builder, rows, IR_FLOAT, lane) for lane in lanes], LANES
    sources = layers.inputs
    for width, activation in zip(layers.widths, layers.activations, strict=True):
        results = [builder.alloca(IR_FLOAT, width + LANES) for _ in lanes]
        for first, size in _blocks(width):
            sums = _sums(builder, weights, ir.VectorType(IR_FLOAT, size), values, stride, sources)
            for total, own in zip(sums, results, strict=True):
                target = builder.bitcast(builder.gep(own, [IR_LONG(first)]), total.type.as_pointer())
                builder.store(_activated(builder, total, activation), target, align=4)
            weights = builder.add(weights, IR_LONG(4 * size * (sources + 1)))
        values, stride, sources = results, 1, width
    first_output = layers.inputs + sum(layers.widths[:-1])
    for (lane, own), output in itertools.product(zip(lanes, values, strict=True), range(sources)):
        target = pointer_at(builder, rows, IR_FLOAT, builder.add(lane, IR_LONG((first_output + output) * LANES)))
        builder.store(builder.load(builder.gep(own, [IR_LONG(output)])), target)
    builder.ret(IR_LONG(0))
    return function


def _sums(
    builder: ir.IRBuilder, weights: ir.Value, vector: ir.VectorType, values: list[ir.Value], stride: int, sources: int
) -> list[ir.Value]:
    """Emit a block's sums for each lane, whose sources are `stride` floats apart from `values` on."""

    def load(index: ir.Value) -> ir.Value:
        address = builder.add(weights, builder.mul(index, IR_LONG(4 * vector.count)))
        return builder.load(pointer_at(builder, address, vector), align=4 * LANES)

    biases, before, loop = load(IR_LONG(0)), builder.block, builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    source, so_far = builder.phi(IR_LONG), [builder.phi(vector) for _ in values]
    following, sums = builder.add(source, IR_LONG(1)), []
    own_weights = load(following)
    for total, own in zip(so_far, values, strict=True):
        value = builder.load(builder.gep(own, [builder.mul(source, IR_LONG(stride))]))
        single = builder.insert_element(vector(ir.Undefined), value, IR_INT(0))
        spread = builder.shuffle_vector(single, single, ir.VectorType(IR_INT, vector.count)(None))
        sums.append(builder.fadd(total, builder.fmul(own_weights, spread)))
        total.add_incoming(biases, before)
        total.add_incoming(sums[-1], loop)
    source.add_incoming(IR_LONG(0), before)
    source.add_incoming(following, loop)
    after = builder.append_basic_block()
    builder.cbranch(builder.icmp_signed("<", following, IR_LONG(sources)), loop, after)
    builder.position_at_end(after)
    return sums


def _activated(builder: ir.IRBuilder, sums: ir.Value, activation: str) -> ir.Value:
    for test, limit in {"identity": (), "relu": ((">", 0.0),), "clamp": ((">", 0.0), ("<", 1.0))}[activation]:
        limits = sums.type([limit] * sums.type.count)
        sums = builder.select(builder.fcmp_ordered(test, sums, limits), sums, limits)
    return sums
