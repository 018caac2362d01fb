"""Features: fixed nodes that work out more inputs from a game's own, before the layers that learn.

They are ordinary nodes of the saved network, so whatever plays or exports a network needs to know nothing of them.
"""

import functools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evo.nets.evaluator import activations
from evo.nets.network import Network, Node, Topology


@dataclass(frozen=True)
class Features:
    """The *head* is the rest of a network. Its inputs are the game's, these features, and then any noise or memory."""

    inputs: int = 0  # the game's
    nodes: tuple[Node, ...] = ()
    biases: tuple[float, ...] = ()
    weights: tuple[float, ...] = ()
    outputs: tuple[int, ...] = ()  # the positions of the features among the values. Other nodes are steps on the way

    @functools.cached_property
    def network(self) -> Network:
        """From the game's inputs to the features."""
        return Network(
            Topology(self.inputs, self.nodes, self.outputs), np.array(self.biases + self.weights, np.float32)
        )

    @functools.cached_property
    def rush(self) -> tuple[int, int] | None:
        """The positions, among the head's inputs, of the switch that makes it a rusher, and of the distance to close.

        The switch is the last feature. It is that distance times 0, so only a learner can turn it on.
        """
        read = [*range(self.inputs), *self.outputs]
        is_switch = self.weights[-1:] == (0.0,) and self.nodes[-1].sources[0] in read
        return (len(read) - 1, read.index(self.nodes[-1].sources[0])) if is_switch else None

    def rushing(self, network: Network) -> Network:
        """Return a network that has these features, with its switch on."""
        parameters = network.parameters.copy()
        parameters[len(self.nodes) - 1] = 1
        return Network(network.topology, parameters)

    def of(self, inputs: np.ndarray) -> np.ndarray:
        """Return the inputs and then their features, with a row for each case."""
        return activations(self.network, inputs)[:, [*range(self.inputs), *self.outputs]] if self.nodes else inputs

    def before(self, head: Network) -> Network:
        """Return the whole network, which is fed the game's inputs alone."""
        return Network(self.joined(head.topology), self.with_parameters(len(head.topology.nodes), head.parameters))

    def joined(self, head: Topology) -> Topology:
        return _joined(self, head) if self.nodes else head

    def with_parameters(self, nodes: int, parameters: np.ndarray) -> np.ndarray:
        """Return the whole network's parameters, from those of a head with so many nodes."""
        return np.concatenate([self.biases, parameters[:nodes], self.weights, parameters[nodes:]], dtype=np.float32)

    @classmethod
    def split(cls, network: Network, inputs: int) -> tuple[Self, Network]:
        """The reverse of `before`, for a game with this many inputs. A network without features is all head."""
        whole, extra = network.topology, network.topology.inputs - inputs
        count = count_features(whole, inputs)
        if not count:
            return cls(), network
        read = [source - extra for source in whole.nodes[count].sources if source >= whole.inputs]
        cuts = [count, len(whole.nodes), whole.first_weights[count]]
        biases, head_biases, weights, head_weights = np.split(network.parameters, cuts)
        nodes = _renumbered(whole.nodes[:count], {at + extra * (at >= inputs): at for at in range(inputs + count)})
        features = cls(inputs, nodes, tuple(biases.tolist()), tuple(weights.tolist()), tuple(read))
        places = _places(features, extra, len(whole.nodes) - count)
        head = _rewired(whole, inputs + len(read) + extra, whole.nodes[count:], {at: n for n, at in enumerate(places)})
        return features, Network(head, np.concatenate([head_biases, head_weights]))


NO_FEATURES = Features()


def count_features(topology: Topology, inputs: int) -> int:
    """Return how many of the first nodes are features, in a game with this many inputs.

    Other wirings that begin alike, such as one that NEAT has changed, have none.
    """
    nodes, first = topology.nodes, topology.inputs

    def reads_more(node: Node) -> bool:
        return node.aggregation == "sum" and len(node.sources) > inputs and node.sources[:inputs] == (*range(inputs),)

    count = next((n for n, node in enumerate(nodes) if reads_more(node)), 0)
    kinds = {node.activation for node in nodes[:count]}
    is_cascade = "inverse_root" not in kinds and count and len(nodes[0].sources) == first
    if is_cascade or not kinds <= {"neat_square", "inverse_root", "identity", "sin"}:
        return 0
    own, later = ({source for node in some for source in node.sources} for some in (nodes[:count], nodes[count:]))
    on_the_way = set(range(first, first + count)).difference(*(node.sources for node in nodes[count : count + 1]))
    return 0 if own & set(range(inputs, first)) or on_the_way & {*later, *topology.outputs} else count


def _places(features: Features, extra: int, nodes: int) -> list[int]:
    """Return where each value of a head with so many extra inputs and nodes is in the whole network."""
    own, first = features.inputs, features.inputs + extra + len(features.nodes)
    outputs = [output + extra for output in features.outputs]
    return [*range(own), *outputs, *range(own, own + extra), *range(first, first + nodes)]


@functools.lru_cache(maxsize=64)  # Networks that share a topology share its program.
def _joined(features: Features, head: Topology) -> Topology:
    own, extra = features.inputs, head.inputs - features.inputs - len(features.outputs)
    moved = {at: at + extra * (at >= own) for at in range(own + len(features.nodes))}
    places = dict(enumerate(_places(features, extra, len(head.nodes))))
    return _rewired(head, own + extra, head.nodes, places, _renumbered(features.nodes, moved))


def _rewired(
    like: Topology, inputs: int, nodes: tuple[Node, ...], places: dict[int, int], first: tuple[Node, ...] = ()
) -> Topology:
    outputs = tuple(places[output] for output in like.outputs)
    return replace(like, inputs=inputs, nodes=first + _renumbered(nodes, places), outputs=outputs)


def _renumbered(nodes: tuple[Node, ...], places: dict[int, int]) -> tuple[Node, ...]:
    new = {node: node._replace(sources=tuple(places[source] for source in node.sources)) for node in set(nodes)}
    return tuple(new[node] for node in nodes)
