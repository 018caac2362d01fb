"""Making networks: a first one, and mutants of one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evo.nets.network import Network, Topology
from evo.players import Player
from evo.rng import Rng
from evo.store.players import player_from_tree
from sims.errors import UserError


def random_parameters(topology: Topology, rng: Rng) -> np.ndarray:
    """Scaled so that neurons start inside the range where they respond, and buttons near their threshold."""
    counts = np.array([len(node.sources) for node in topology.nodes])
    spread = np.repeat(1 / np.sqrt(np.maximum(counts, 1)), counts)
    biases = np.full(len(counts), 0.25)
    biases[[output - topology.inputs for output in topology.outputs if output >= topology.inputs]] = 0.5
    return np.concatenate([biases, spread * rng.normal(topology.connections)]).astype(np.float32)


def starting_network(start: Player) -> Network:
    """Return the user's `--from` player, which keeps its own wiring."""
    if not isinstance(start, Network):
        raise UserError("--from needs a trained network: a run, a saved player or a shipped champion, with no options.")
    return start


def network_from_tree(tree: dict[str, Any]) -> Network:
    """Return a network that a method kept in its state."""
    if not isinstance(network := player_from_tree(tree), Network):
        raise TypeError("a network was expected")
    return network


def mutants(parameters: np.ndarray, count: int, rates: Sequence[float], sizes: Sequence[float], rng: Rng) -> np.ndarray:
    """Each mutant draws a rate and a size: that share of its parameters moves by about that much."""
    rate = np.array(rates)[rng.below(len(rates), count, 1)]
    size = np.array(sizes, np.float32)[rng.below(len(sizes), count, 1)]
    moved = rng.uniform(count, len(parameters)) < rate
    children: np.ndarray = parameters + rng.normal(count, len(parameters)) * size * moved
    return children
