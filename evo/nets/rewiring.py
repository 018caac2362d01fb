"""The same network for a game whose inputs and outputs were added, removed, reordered or scaled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evo.nets.network import Network, Node


class InputSource(NamedTuple):
    old: int  # the input that it was
    factor: float  # for its weights


class OutputSource(NamedTuple):
    """An output that copies an old one, lowered by `drop`. With no old one, it is the constant `-drop`."""

    old: int | None
    drop: float = 0.0
    temperature: float = 0.0


class _Neuron(NamedTuple):
    node: Node
    bias: float
    weights: np.ndarray


def rewired(
    network: Network, old_inputs: int, inputs: Sequence[InputSource | None], outputs: Sequence[OutputSource]
) -> Network:
    """Return the network with these inputs and outputs in place of the game's. Noise and memory stay as they are.

    A new input has weights of 0. A layered network stays layered, so that every method can train it on.
    """
    old = network.topology
    fed = [*inputs, *(InputSource(at, 1.0) for at in range(old_inputs, old.inputs))]
    wanted = [*outputs, *map(OutputSource, range(old.actions, len(old.outputs)))]
    read = {source for node in old.nodes for source in node.sources}
    inner = [value for value in range(old.inputs, old.values) if value in read or value not in old.outputs]
    moved = {value: len(fed) + at for at, value in enumerate(inner)}

    def neuron(value: int) -> _Neuron:
        node, bias, weights = _neuron_of(network, value)
        own = np.zeros(old.inputs, np.float32)
        sources = np.array(node.sources, np.intp)
        np.add.at(own, sources[sources < old.inputs], weights[sources < old.inputs])
        present = set(node.sources)
        dense = node.aggregation == "sum" and present.issuperset(range(old_inputs))
        links = [
            (at, own[source.old] * source.factor if source else 0.0)
            for at, source in enumerate(fed)
            if (source.old in present if source else dense)
        ]
        links += [
            (moved[source], weight) for source, weight in zip(node.sources, weights, strict=True) if source in moved
        ]
        positions, new_weights = tuple(at for at, _ in links), np.array([weight for _, weight in links], np.float32)
        return _Neuron(node._replace(sources=positions), bias, new_weights)

    neurons, positions = list(map(neuron, inner)), []
    for output in wanted:
        value = old.outputs[output.old or 0]
        if output.old is not None and not output.drop and value in moved and moved[value] not in positions:
            positions.append(moved[value])
            continue
        node, bias, weights = neuron(value)
        if output.old is None:
            node, bias, weights = Node(node.sources, _plain(node.activation)), 0.0, np.zeros_like(weights)
        positions.append(len(fed) + len(neurons))
        neurons.append(_Neuron(node, bias - output.drop, weights))
    temperatures = tuple(output.temperature for output in outputs) if old.temperatures else ()
    nodes = tuple(each.node for each in neurons)
    topology = replace(old, inputs=len(fed), nodes=nodes, outputs=tuple(positions), temperatures=temperatures)
    return Network(topology, np.concatenate([[each.bias for each in neurons], *(each.weights for each in neurons)]))


def _neuron_of(network: Network, value: int) -> _Neuron:
    if (index := value - network.topology.inputs) < 0:  # An output may be an input itself.
        return _Neuron(Node((value,), "identity"), 0.0, np.ones(1, np.float32))
    return _Neuron(network.topology.nodes[index], float(network.bias(index)), network.weights(index))


def _plain(activation: str) -> str:
    """Return the activation for a constant output: that of its layer, if that keeps 0 at 0."""
    return activation if activation in ("clamp", "relu", "tanh") else "identity"
