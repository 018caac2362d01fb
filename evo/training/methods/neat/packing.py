"""Genomes as a few arrays, to save them without pickle. The order of genes is kept, as mutation follows it."""

import itertools
from collections.abc import Sequence

import numpy as np

from evo.nets.functions import AGGREGATIONS
from evo.training.method import Tree
from evo.training.methods.neat.breeding import Genome
from evo.training.methods.neat.functions import NETWORK_ACTIVATION
from evo.training.methods.neat.genomes import add_connection, add_node


def pack(genomes: Sequence[Genome]) -> Tree:
    nodes = [gene for genome in genomes for gene in genome.nodes.values()]
    connections = [gene for genome in genomes for gene in genome.connections.values()]
    functions = {pair: index for index, pair in enumerate(sorted({(n.activation, n.aggregation) for n in nodes}))}
    return {
        "genomes": np.array([(g.key, len(g.nodes), len(g.connections)) for g in genomes], np.int64),
        "fitness": [genome.fitness for genome in genomes],
        "functions": [list(pair) for pair in functions],
        "nodes": np.array([(n.key, functions[n.activation, n.aggregation]) for n in nodes], np.int64),
        "biases_and_responses": np.array([(n.bias, n.response) for n in nodes], np.float64),
        "connections": np.array([(*c.key, c.innovation, c.enabled) for c in connections], np.int64),
        "weights": np.array([c.weight for c in connections], np.float64),
    }


def unpack(tree: Tree) -> list[Genome]:
    if not all(first in NETWORK_ACTIVATION and second in AGGREGATIONS for first, second in tree["functions"]):
        raise ValueError("a genome has an unknown function")
    nodes = zip(tree["nodes"].tolist(), tree["biases_and_responses"].tolist(), strict=True)
    connections = zip(tree["connections"].tolist(), tree["weights"].tolist(), strict=True)
    genomes = []
    for (key, node_count, connection_count), fitness in zip(tree["genomes"].tolist(), tree["fitness"], strict=True):
        genomes.append(genome := Genome(key))
        genome.fitness = fitness
        for (node, functions), (bias, response) in itertools.islice(nodes, node_count):
            add_node(genome, node, bias, response, *tree["functions"][functions])
        for (source, target, innovation, enabled), weight in itertools.islice(connections, connection_count):
            add_connection(genome, source, target, innovation, bool(enabled), weight)
    return genomes
