"""A topology as a list of instructions, so that one compiled evaluator runs every network.

Neighbouring nodes that start with the same sources are summed together, a block at a time: each source row is then
loaded once, and the sums do not wait for each other. The order of additions within a node never changes.

A program is int64 words: the number of inputs and of outputs, each output's byte offset, and then instructions
`kind, target offset, activation, count, count source offsets`, up to an END.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evo.jit.internals import HAS_AVX512
from evo.jit.lanes import ROW
from evo.nets.network import Node, Topology

# The kinds 8, 4 and 1 sum that many nodes, and RESUME adds to one. Any other is the address of an aggregation.
END, RESUME = 0, 2
IDENTITY, CLAMP = 0, 1  # any other activation is the address of its routine
INSTRUCTION_WORDS = 4

# Eight sums fit in AVX-512's registers, and would spill from narrower ones.
_WIDTHS = (8, 4) if HAS_AVX512 else (4,)


class Program(NamedTuple):
    words: np.ndarray
    address: int  # of the words
    order: np.ndarray  # the evaluator reads `concatenate([parameters, gains])[order]`
    gains: np.ndarray
    rows: int  # the values, and room to sort the terms of a median

    def weights(self, parameters: np.ndarray) -> np.ndarray:
        return (np.concatenate([parameters, self.gains]) if len(self.gains) else parameters)[self.order]


def assemble(topology: Topology, address_of: Callable[[str], int]) -> Program:
    nodes, first_weights = topology.nodes, topology.first_weights
    words = [topology.inputs, len(topology.outputs), *(output * ROW for output in topology.outputs)]
    order: list[int] = []
    gains: list[float] = []
    spare_rows = 0

    def emit(kind: int, node: int, activation: str, sources: Sequence[int]) -> None:
        code = IDENTITY if activation == "identity" else CLAMP if activation == "clamp" else None
        words.extend((kind, (topology.inputs + node) * ROW, address_of(activation) if code is None else code))
        words.extend((len(sources), *(source * ROW for source in sources)))

    index = 0
    while index < len(nodes):
        node = nodes[index]
        width, shared = _block(nodes, index)
        block = range(index, index + width)
        order.extend(block)
        if node.aggregation != "sum":
            order.append(topology.size + len(gains))
            gains.append(node.gain)
            spare_rows = max(spare_rows, shared + 1)
        order.extend(first_weights[member] + source for source in range(shared) for member in block)
        if node.aggregation != "sum":
            emit(address_of(node.aggregation), index, node.activation, node.sources)
        elif all(nodes[member] == node for member in block):
            emit(width, index, node.activation, node.sources)
        else:
            emit(width, index, "identity", node.sources[:shared])
            for member in block:
                emit(RESUME, member, nodes[member].activation, nodes[member].sources[shared:])
                order.extend(range(first_weights[member] + shared, first_weights[member + 1]))
        index += width
    code = np.array([*words, END], np.int64)
    rows = topology.values + spare_rows
    return Program(code, code.ctypes.data, np.array(order, np.intp), np.array(gains, np.float32), rows)


def _block(nodes: Sequence[Node], first: int) -> tuple[int, int]:
    """How many nodes from `first` to sum together, and how many leading sources they share."""
    sources = nodes[first].sources
    for width in _WIDTHS:
        block = nodes[first : first + width]
        if len(block) == width and all(n.aggregation == "sum" and n.sources[: len(sources)] == sources for n in block):
            return width, len(sources)
    return 1, len(sources)
