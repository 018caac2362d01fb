"""A small layered network as machine code of its own, from a side's observations to its buttons.

It gives the evaluator's bits, but keeps the neurons in registers and reads the parameters in their stored order.
"""

import functools
import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import NamedTuple

from llvmlite import ir
from numba.core import cgutils

from evo.engine.layout import CONTROLS
from evo.jit.addresses import IR_FLOAT, IR_INT, IR_LONG, IR_ROUTINE, pointer_at
from evo.jit.assembling import machine_code
from evo.jit.internals import HAS_AVX512
from evo.jit.lanes import LANES, ROW
from evo.jit.rows import IR_ROW, constant_row, emit_clamp, emit_relu
from evo.nets.network import Topology
from sims.encoding import Encoding

MAX_CONNECTIONS = 2048  # beyond this, the code outgrows the CPU's caches and takes long to compile

_BLOCK = 16 if HAS_AVX512 else 4  # sums that fit in the registers together
_ACTIVATIONS = {"clamp": emit_clamp, "relu": emit_relu, "identity": lambda builder, row: row}

Parameter = Callable[[ir.Value], ir.Value]  # emits the load of the parameter with this index


class Layers(NamedTuple):
    """Networks that agree in this share their code."""

    inputs: int
    widths: tuple[int, ...]
    activations: tuple[str, ...]


_routines: dict[object, int] = {}
_known: weakref.WeakKeyDictionary[Topology, Layers | None] = weakref.WeakKeyDictionary()


def layers_of(topology: Topology) -> Layers | None:
    """Return None unless each of the network's layers sums the whole layer before it."""
    if topology not in _known:
        _known[topology] = _layers(topology)
    return _known[topology]


def _layers(topology: Topology) -> Layers | None:
    widths, activations, previous = [], [], range(topology.inputs)
    for node, run in itertools.groupby(topology.nodes):
        if node.sources != tuple(previous) or node.aggregation != "sum" or node.activation not in _ACTIVATIONS:
            return None
        widths.append(len(list(run)))
        activations.append(node.activation)
        previous = range(previous.stop, previous.stop + widths[-1])
    ends_in_outputs = widths and topology.outputs == tuple(previous)
    return Layers(topology.inputs, tuple(widths), tuple(activations)) if ends_in_outputs else None


def unrolled(layers: Layers, encoding: Encoding, fill_noise: int, per_lane: bool) -> int:
    """The address of a routine `(parameters, side, scratch)`. With `per_lane`, each parameter is a whole row.

    `fill_noise` is the address of a routine `(side, row, 0)`, for a network that has the noise input.
    """
    key = layers, per_lane, encoding
    if key not in _routines:
        _routines[key] = machine_code(_written_out(layers, encoding, fill_noise, per_lane))
    return _routines[key]


def _written_out(layers: Layers, encoding: Encoding, fill_noise: int, per_lane: bool) -> ir.Function:
    function = ir.Function(ir.Module(), IR_ROUTINE, "network")
    builder = ir.IRBuilder(function.append_basic_block())
    parameters, side, scratch = function.args

    def row(address: ir.Value, index: ir.Value) -> ir.Value:
        return pointer_at(builder, address, IR_ROW, index)

    def parameter(index: ir.Value) -> ir.Value:
        if per_lane:
            return builder.load(row(parameters, index), align=ROW)
        single = builder.load(pointer_at(builder, parameters, ir.VectorType(IR_FLOAT, 1), index), align=4)
        return builder.shuffle_vector(single, single, ir.VectorType(IR_INT, LANES)(None))

    observations, noise = len(encoding.inputs), []
    if layers.inputs > observations:
        builder.call(builder.inttoptr(IR_LONG(fill_noise), IR_ROUTINE.as_pointer()), [side, scratch, IR_LONG(0)])
        noise = [builder.load(row(scratch, 0), align=ROW)]
    seen = [builder.load(row(side, CONTROLS + layers.widths[-1] + index), align=ROW) for index in range(observations)]
    mirrored = builder.fcmp_ordered("<", seen[encoding.mirror_on or 0], constant_row(0))
    inputs = [
        builder.fmul(value, builder.select(mirrored, constant_row(each.mirrored_scale), constant_row(each.scale)))
        for value, each in zip(seen, encoding.inputs, strict=True)
    ]
    outputs = _forward(builder, layers, inputs + noise, parameter)
    for button, partner in enumerate(encoding.mirrored_outputs):
        pressed = builder.select(mirrored, outputs[partner], outputs[button])
        builder.store(pressed, row(side, CONTROLS + button), align=ROW)
    builder.ret(IR_LONG(0))
    return function


def _forward(
    builder: ir.IRBuilder, layers: Layers, values: Sequence[ir.Value], parameter: Parameter
) -> Sequence[ir.Value]:
    """None of the activations moves a value across 0.5, which is all that a button needs, so the last is left out."""
    biases, weights = IR_LONG(0), IR_LONG(sum(layers.widths))
    for width, activation in zip(layers.widths, (*layers.activations[:-1], "identity"), strict=True):
        sources = values
        values = _layer(builder, width, functools.partial(_neurons, builder, parameter, biases, weights, sources))
        values = [_ACTIVATIONS[activation](builder, total) for total in values]
        biases, weights = builder.add(biases, IR_LONG(width)), builder.add(weights, IR_LONG(width * len(sources)))
    return values


def _layer(builder: ir.IRBuilder, width: int, neurons: Callable[[ir.Value, int], list[ir.Value]]) -> list[ir.Value]:
    """Without AVX-512 the code is twice as long, and a loop over its blocks is quicker than writing them all out."""
    looped, sums = 0 if HAS_AVX512 or width < 2 * _BLOCK else width // _BLOCK * _BLOCK, []
    if looped:
        kept = cgutils.alloca_once(builder, IR_ROW, looped)
        with cgutils.for_range_slice(builder, IR_LONG(0), IR_LONG(looped), IR_LONG(_BLOCK), IR_LONG) as (first, _):
            for node, total in enumerate(neurons(first, _BLOCK)):
                builder.store(total, builder.gep(kept, [builder.add(first, IR_LONG(node))]))
        sums = [builder.load(builder.gep(kept, [IR_LONG(node)])) for node in range(looped)]
    for first in range(looped, width, _BLOCK):
        sums += neurons(IR_LONG(first), min(_BLOCK, width - first))
    return sums


def _neurons(
    builder: ir.IRBuilder,
    parameter: Parameter,
    biases: ir.Value,
    weights: ir.Value,
    sources: Sequence[ir.Value],
    first: ir.Value,
    count: int,
) -> list[ir.Value]:
    """The sums of `count` neurons of a layer from `first` on. `biases` and `weights` are where the layer's begin."""
    biases, weights = builder.add(biases, first), builder.add(weights, builder.mul(first, IR_LONG(len(sources))))
    sums = [parameter(builder.add(biases, IR_LONG(node))) for node in range(count)]
    for source, value in enumerate(sources):
        for node in range(count):
            weight = parameter(builder.add(weights, IR_LONG(node * len(sources) + source)))
            sums[node] = builder.fadd(sums[node], builder.fmul(weight, value))
    return sums
