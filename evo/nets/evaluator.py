"""Runs a network on a row of lanes at a time."""

import functools
import weakref

import numpy as np

from evo.jit.addresses import call, longs
from evo.jit.compiling import Routine, Templates, aligned_rows
from evo.jit.lanes import LANES, ROW
from evo.jit.rows import weighted_sums
from evo.nets.network import Network, Topology
from evo.nets.nodes import node_routine
from evo.nets.program import CLAMP, END, INSTRUCTION_WORDS, RESUME, Program, assemble

_programs: weakref.WeakKeyDictionary[Topology, Program] = weakref.WeakKeyDictionary()


def program_of(topology: Topology) -> Program:
    if (program := _programs.get(topology)) is None:
        program = _programs[topology] = assemble(topology, lambda name: node_routine(name).address)
    return program


@functools.cache
def forward_routine() -> Routine:
    """`(program words, weights, rows)`: with the inputs in the first rows, fills in a row for every node."""
    return Templates(__name__).routine(_forward)


def activations(network: Network, inputs: np.ndarray) -> np.ndarray:
    """Every value of the network, inputs first. Shapes: (cases, inputs) -> (cases, inputs + nodes)."""
    topology, program = network.topology, program_of(network.topology)
    weights, rows = program.weights(network.parameters), aligned_rows(program.rows)
    addresses = program.address, weights.ctypes.data, rows.ctypes.data
    values = np.empty((len(inputs), topology.values), np.float32)
    for first in range(0, len(inputs), LANES):
        cases = inputs[first : first + LANES]
        rows[: topology.inputs, : len(cases)] = cases.T
        forward_routine()(*addresses)
        values[first : first + LANES] = rows[: topology.values, : len(cases)].T
    return values


def _forward(program: int, weights: int, rows: int) -> int:
    at = program + 8 * (2 + longs(program)[1])
    while longs(at)[0] != END:
        kind, target, activate, count = longs(at)[0], longs(at)[1], longs(at)[2], longs(at)[3]
        sources, clamp, width = at + 8 * INSTRUCTION_WORDS, activate == CLAMP, 1
        if kind == 8:
            weights, width = weighted_sums(8, False, rows, target, sources, count, weights, clamp), 8
        elif kind == 4:
            weights, width = weighted_sums(4, False, rows, target, sources, count, weights, clamp), 4
        elif kind == 1:
            weights = weighted_sums(1, False, rows, target, sources, count, weights, clamp)
        elif kind == RESUME:
            weights = weighted_sums(1, True, rows, target, sources, count, weights, clamp)
        else:
            weights = call(kind, at, weights, rows)
            weighted_sums(1, True, rows, target, sources, 0, weights, clamp)
        if activate > CLAMP:
            for node in range(width):
                call(activate, rows + target + node * ROW, 0, 0)
        at = sources + 8 * count
    return 0
