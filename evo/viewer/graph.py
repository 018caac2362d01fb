"""Where the brain view puts each neuron, and which connections it draws."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evo.nets.features import count_features
from evo.nets.network import Network, Topology

MOST_CONNECTIONS = 800  # more would only hide each other
_MOST_COLUMNS = 9
_MOST_OWN_ROWS = 32


class Connections(NamedTuple):
    """Some connections of a network, from the weakest to the strongest."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def wiring_of(network: Network, shown: np.ndarray) -> Connections:
    """Return the connections between the values that `shown` marks, or none if there are too many to tell apart."""
    topology = network.topology
    sources = np.array([source for node in topology.nodes for source in node.sources], np.intp)
    targets = np.repeat(np.arange(topology.inputs, topology.values), [len(node.sources) for node in topology.nodes])
    weights = network.parameters[len(topology.nodes) :]
    kept = np.argsort(np.abs(weights), kind="stable")
    kept = kept[(weights != 0)[kept] & shown[sources[kept]] & shown[targets[kept]]]
    kept = kept if len(kept) <= MOST_CONNECTIONS else kept[:0]
    return Connections(sources[kept], targets[kept].astype(np.intp), weights[kept])


def places(topology: Topology, inputs: Sequence[int], outputs: Sequence[int]) -> np.ndarray:
    """Return (x, y) from 0 to 1 for every value, with the inputs at x = 0 and the outputs at x = 1. Shape (values, 2).

    Only these inputs and outputs get a place, and the others NaN. The memory shares the place of its first input.
    """
    spots = np.full((topology.values, 2), np.nan)
    spots[list(inputs)] = np.column_stack([np.zeros(len(inputs)), _spread(len(inputs))])
    if topology.memory:
        spots[topology.inputs - topology.memory : topology.inputs] = spots[topology.inputs - topology.memory]
    layers = _layers(topology)
    hidden = [value for layer in layers for value in layer]
    if len(layers) > 4 and len(layers) == len(hidden) <= 2 * _MOST_OWN_ROWS:
        # A chain, as in a cascade. On an arc, no connection between two of its neurons runs through a third.
        for value, y in zip(hidden, _spread(len(hidden)), strict=True):
            spots[value] = 0.3 + 0.42 * math.sin(math.pi * y), y
    else:
        columns = [[value for index in group for value in layers[index]] for group in _groups(len(layers))]
        for index, column in enumerate(columns):
            _place_column(topology, spots, column, (index + 1) / (len(columns) + 1), 1 / (len(columns) + 1))
        if len(hidden) <= _MOST_OWN_ROWS and not _is_layered(topology, layers):
            # Connections that skip a column then pass between its neurons.
            spots[sorted(hidden, key=lambda value: spots[value, 1]), 1] = _spread(len(hidden))
    margin = 0.12 if len(outputs) < 10 else 0
    for index, y in zip(outputs, _spread(len(outputs)), strict=True):
        if (value := topology.outputs[index]) >= topology.inputs:
            spots[value] = 1, margin + (1 - 2 * margin) * y
    return spots


def _layers(topology: Topology) -> list[list[int]]:
    """Return the hidden neurons, by the length of the longest path that leads to each. Features are one layer."""
    depths, outputs, layers = [0] * topology.inputs, set(topology.outputs), defaultdict(list)
    first_learnt = topology.inputs + count_features(topology, topology.inputs - topology.memory)
    for value, node in enumerate(topology.nodes, topology.inputs):
        depths.append(1 + max((depths[source] for source in node.sources if value >= first_learnt), default=0))
        if value not in outputs:
            layers[depths[-1]].append(value)
    return [layers[depth] for depth in sorted(layers)]


def _groups(layers: int) -> list[np.ndarray]:
    return np.array_split(np.arange(layers), min(layers, _MOST_COLUMNS)) if layers else []


def _place_column(topology: Topology, spots: np.ndarray, column: list[int], x: float, room: float) -> None:
    """Put each neuron near the height of its sources, which untangles a sparse graph. A tall column becomes a grid."""

    def height(value: int) -> float:
        heights = spots[list(topology.nodes[value - topology.inputs].sources), 1]
        return float(np.nanmean(heights)) if np.isfinite(heights).any() else 0.5

    folds = -(-len(column) // _MOST_OWN_ROWS)
    width, heights = min(0.06 * folds, 0.7 * room), _spread(-(-len(column) // folds))
    for rank, value in enumerate(sorted(column, key=height)):
        spots[value] = x + width * ((rank % folds + 0.5) / folds - 0.5), heights[rank // folds]


def _is_layered(topology: Topology, layers: list[list[int]]) -> bool:
    before = [list(range(topology.inputs)), *layers]
    return all(
        set(topology.nodes[value - topology.inputs].sources) == set(sources)
        for layer, sources in zip(layers, before, strict=False)
        for value in layer
    )


def _spread(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / max(count, 1)
