"""A small layered network as straight-line machine code, from a side's observations to its buttons.

It gives the evaluator's bits, but keeps the neurons in registers and reads the parameters in their stored order.
"""

import functools
import itertools
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from evo.arena.layout import BUTTONS
from evo.native.assembling import HAS_AVX512, machine_code
from evo.native.lanes import LANES, ROW
from evo.nets.encoding import Encoding
from evo.nets.network import Topology

MAX_CONNECTIONS = 2048  # beyond this, the code outgrows the CPU's caches and takes long to compile

_BLOCK = 16 if HAS_AVX512 else 4  # sums that fit in the registers together
_LONG, _ROW = ir.IntType(64), ir.VectorType(ir.FloatType(), LANES)
_ROUTINE = ir.FunctionType(_LONG, [_LONG] * 3)


class Layers(NamedTuple):
    """Networks that agree in this share their code."""

    inputs: int
    widths: tuple[int, ...]
    activations: tuple[str, ...]


_routines: dict[Any, int] = {}
_known: weakref.WeakKeyDictionary[Topology, Layers | None] = weakref.WeakKeyDictionary()


def layers_of(topology: Topology) -> Layers | None:
    """None unless the network is small, and each of its layers sums the whole layer before it."""
    if topology not in _known:
        _known[topology] = _layers(topology) if topology.connections <= MAX_CONNECTIONS else None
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
    key = layers, per_lane, *(np.asarray(part).tobytes() for part in encoding)
    if key not in _routines:
        _routines[key] = machine_code(_written_out(layers, encoding, fill_noise, per_lane))
    return _routines[key]


def _written_out(layers: Layers, encoding: Encoding, fill_noise: int, per_lane: bool) -> ir.Function:
    function = ir.Function(ir.Module(), _ROUTINE, "network")
    builder = ir.IRBuilder(function.append_basic_block())
    parameters, side, scratch = function.args
    row = functools.partial(_element, builder, _ROW)

    def parameter(index: int) -> Any:
        if per_lane:
            return builder.load(row(parameters, index), align=ROW)
        single = builder.load(_element(builder, ir.VectorType(ir.FloatType(), 1), parameters, index), align=4)
        return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))

    observations, noise = len(encoding.scale), []
    if layers.inputs > observations:
        builder.call(builder.inttoptr(_LONG(fill_noise), _ROUTINE.as_pointer()), [side, scratch, _LONG(0)])
        noise = [builder.load(row(scratch, 0), align=ROW)]
    seen = [builder.load(row(side, BUTTONS + layers.widths[-1] + index), align=ROW) for index in range(observations)]
    mirrored = builder.fcmp_ordered("<", seen[encoding.mirror_on], _constant(0))
    inputs = [
        builder.fmul(value, builder.select(mirrored, _constant(mirrored_scale), _constant(scale)))
        for value, scale, mirrored_scale in zip(seen, encoding.scale, encoding.mirrored_scale, strict=True)
    ]
    outputs = _forward(builder, layers, inputs + noise, parameter)
    for button, partner in enumerate(encoding.mirrored_outputs):
        pressed = builder.select(mirrored, outputs[partner], outputs[button])
        builder.store(pressed, row(side, BUTTONS + button), align=ROW)
    builder.ret(_LONG(0))
    return function


def _forward(builder: Any, layers: Layers, values: Sequence[Any], parameter: Any) -> Sequence[Any]:
    """The last layer's sums. None of the activations moves a value across 0.5, which is all that a button needs."""
    first_bias, first_weight, sums = 0, sum(layers.widths), []
    for width, activation in zip(layers.widths, layers.activations, strict=True):
        sums = [parameter(first_bias + node) for node in range(width)]
        for first in range(0, width, _BLOCK):
            for source, value in enumerate(values):
                for node in range(first, min(first + _BLOCK, width)):
                    product = builder.fmul(parameter(first_weight + node * len(values) + source), value)
                    sums[node] = builder.fadd(sums[node], product)
        first_bias, first_weight = first_bias + width, first_weight + width * len(values)
        values = [_ACTIVATIONS[activation](builder, total) for total in sums]
    return sums


def _element(builder: Any, kind: Any, address: Any, index: int) -> Any:
    return builder.gep(builder.inttoptr(address, kind.as_pointer()), [_LONG(index)], inbounds=True)


def _constant(value: float) -> Any:
    return _ROW([float(value)] * LANES)


def _relu(builder: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", value, _constant(0)), value, _constant(0))


def _clamp(builder: Any, value: Any) -> Any:
    value = _relu(builder, value)
    return builder.select(builder.fcmp_ordered("<", value, _constant(1)), value, _constant(1))


_ACTIVATIONS = {"clamp": _clamp, "relu": _relu, "identity": lambda builder, value: value}
