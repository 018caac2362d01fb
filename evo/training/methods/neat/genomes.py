"""Between neat-python's genomes and our networks."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from evo.loading.players import GameLike, PlayerLike, load_players, single
from evo.nets.functions import AGGREGATIONS
from evo.nets.network import Network, Node, Topology
from evo.training.methods.neat.functions import (
    BUILT_IN_ACTIVATIONS,
    EXTRA_ACTIVATIONS,
    GENOME_ACTIVATION,
    NETWORK_ACTIVATION,
)
from evo.training.methods.neat.library import NeatConfig, NeatGenome, library_config, neat_python
from evo.training.methods.neat.settings import NeatSettings
from sims.errors import UserError

_OPEN = -1  # the depth of a node whose sources are still being visited


class GenomeAndConfig(NamedTuple):
    genome: NeatGenome
    config: NeatConfig  # that can run it


class Carried(NamedTuple):
    """The members of a topology that no gene holds."""

    memory: int = 0
    delay: int = 0
    hold: int = 1
    temperatures: tuple[float, ...] = ()


def carried_by(topology: Topology) -> Carried:
    return Carried(topology.memory, topology.delay, topology.hold, topology.temperatures)


def from_genome(genome: NeatGenome, config: NeatConfig) -> Network:
    """Return a player that computes what `neat.nn.FeedForwardNetwork.create(genome, config)` does, in float32.

    Like every network, it is fed the game's scaled and mirrored observations.
    """
    if not (hasattr(genome, "connections") and hasattr(config, "genome_config")):
        raise UserError("from_genome takes a neat-python genome, and then its neat.Config.")
    shape = config.genome_config
    if not shape.feed_forward:
        raise UserError(
            "The config has feed_forward = False, and a player has no cycles. It remembers by network.memory."
        )
    for node in genome.nodes.values():
        _check_built_in("activation", node.activation, shape.activation_defs, BUILT_IN_ACTIVATIONS)
        _check_built_in("aggregation", node.aggregation, shape.aggregation_function_defs, AGGREGATIONS)
    with np.errstate(over="ignore"):
        network = network_of(genome, shape.num_inputs, shape.num_outputs, getattr(config, "evoduel", None))
    if not np.isfinite(network.parameters).all():
        raise UserError("The genome has a weight, bias or response that is NaN, infinite or too large for float32.")
    return network


def to_genome(player: PlayerLike, *, game: GameLike = None) -> GenomeAndConfig:
    """Return a trained network, such as "runs/a", as a neat-python genome, with a config that runs it."""
    network = load_players([single(player)], game).players[0].player
    if not isinstance(network, Network):
        raise UserError("Only a trained network can be a genome: a run, a saved player or a champion, with no options.")
    genome = genome_of(network, neat_python().DefaultGenome(0))
    config = library_config(NeatSettings(), network.topology.inputs, len(network.topology.outputs))
    config.evoduel = carried_by(network.topology)
    return GenomeAndConfig(genome, config)


def network_of(genome: NeatGenome, inputs: int, outputs: int, carried: Carried | None = None) -> Network:
    """Return the genome's phenotype: its enabled connections, and the nodes that reach an output through them."""
    sources: dict[int, list[int]] = {key: [] for key in genome.nodes}
    weights: dict[int, list[float]] = {key: [] for key in genome.nodes}
    position = {-1 - index: index for index in range(inputs)}
    try:
        for (source, target), connection in genome.connections.items():
            if connection.enabled:
                sources[target].append(source)
                weights[target].append(connection.weight)
        order = _in_order(sources, outputs)
        position |= {key: inputs + index for index, key in enumerate(order)}
        reads = [tuple([position[source] for source in sources[key]]) for key in order]
    except KeyError as error:
        raise UserError(f"The genome does not fit {inputs} inputs and {outputs} outputs: node {error}.") from None
    nodes, parameters = [], [genome.nodes[key].bias for key in order]
    for key, read in zip(order, reads, strict=True):
        gene = genome.nodes[key]
        # A sum has no gain, so its response goes into its weights.
        gain, factor = (1.0, gene.response) if gene.aggregation == "sum" else (float(np.float32(gene.response)), 1.0)
        nodes.append(Node(read, NETWORK_ACTIVATION[gene.activation], gene.aggregation, gain))
        parameters += weights[key] if factor == 1 else [factor * weight for weight in weights[key]]
    topology = Topology(inputs, tuple(nodes), tuple(position[key] for key in range(outputs)), *carried or ())
    return Network(topology, np.array(parameters, np.float32))


def genome_of(network: Network, genome: NeatGenome) -> NeatGenome:
    """Fill in an empty genome so that it computes what the network does. Innovation numbers count from 1."""
    topology = network.topology
    if len(set(topology.outputs)) < len(topology.outputs) or min(topology.outputs) < topology.inputs:
        raise UserError("This network cannot be a genome: each of its outputs would need a neuron of its own.")
    keys = {index: -1 - index for index in range(topology.inputs)}
    hidden = [value for value in range(topology.inputs, topology.values) if value not in topology.outputs]
    keys |= {value: key for key, value in enumerate((*topology.outputs, *hidden))}
    for index, node in enumerate(topology.nodes):
        if len(set(node.sources)) < len(node.sources):
            raise UserError("This network cannot be a genome: one of its neurons reads the same value twice.")
        key = keys[topology.inputs + index]
        add_node(
            genome, key, float(network.bias(index)), node.gain, GENOME_ACTIVATION[node.activation], node.aggregation
        )
        for source, weight in zip(node.sources, network.weights(index).tolist(), strict=True):
            add_connection(genome, keys[source], key, len(genome.connections) + 1, True, weight)
    return genome


def add_node(genome: NeatGenome, key: int, bias: float, response: float, activation: str, aggregation: str) -> None:
    gene = genome.nodes[key] = neat_python().DefaultNodeGene(key)
    gene.bias, gene.response, gene.activation, gene.aggregation = bias, response, activation, aggregation
    gene.time_constant = 1.0  # Only recurrent networks read it.


def add_connection(genome: NeatGenome, source: int, target: int, innovation: int, enabled: bool, weight: float) -> None:
    gene = genome.connections[source, target] = neat_python().DefaultConnectionGene((source, target), innovation)
    gene.weight, gene.enabled = weight, enabled


def _in_order(sources: dict[int, list[int]], outputs: int) -> list[int]:
    """Return the nodes that the outputs need, by layer: neighbours with the same sources are summed together."""
    depths: dict[int, int] = {}
    stack = [(key, False) for key in range(outputs)]
    read = set()
    while stack:
        key, sources_done = stack.pop()
        before = [source for source in sources[key] if source >= 0]
        if sources_done or not before:
            depths[key] = 1 + max([depths[source] for source in before], default=0)
            read.update(before)
        elif key not in depths:
            depths[key] = _OPEN
            stack += [(key, True), *((source, False) for source in before)]
        elif depths[key] == _OPEN:
            raise UserError(f"The genome has a cycle through node {key}, so it is not feed-forward.")
    return sorted(depths, key=lambda key: (depths[key] if key in read else len(depths) + 1, key))


def _check_built_in(kind: str, name: str, defined: Any, built_in: Collection[str]) -> None:
    """Refuse a function that is not built in. A config may have put the user's own under any name."""
    function = defined.functions.get(name)
    origin = getattr(function, "__module__", None), getattr(function, "__name__", None)
    is_ours = kind == "activation" and name in EXTRA_ACTIVATIONS
    if not is_ours and (name not in built_in or origin != (f"neat.{kind}s", f"{name}_{kind}")):
        raise UserError(f"The genome's {kind} '{name}' is not neat-python's own. Use one of: {', '.join(built_in)}.")
