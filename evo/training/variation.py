"""Making networks: a first one, and mutants of one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evo.nets.network import Network, Topology
from evo.players import Player
from evo.rng import Rng
from evo.store.documents import Tree
from evo.store.players import player_from_tree
from evo.training.geometry import features_for
from evo.training.normalizer import folding_for_evolution
from evo.training.openai_es import LinearMap
from evo.training.settings import NetworkSettings
from sims.controls import THRESHOLD, Kind
from sims.errors import UserError
from sims.game import Game, RealTimeGame


def random_parameters(topology: Topology, rng: Rng, game: Game) -> np.ndarray:
    """Return parameters that start neurons inside the range where they respond, and buttons at their threshold."""
    counts = np.array([len(node.sources) for node in topology.nodes])
    spread = np.repeat(1 / np.sqrt(np.maximum(counts, 1)), counts)
    biases = np.full(len(counts), 0.25)
    outputs = np.array(topology.outputs) - topology.inputs
    biases[outputs] = 0 if isinstance(game, RealTimeGame) else THRESHOLD
    biases[outputs[outputs_for(game, Kind.BUTTON)]] = THRESHOLD
    parameters = np.concatenate([biases, spread * rng.normal(topology.connections)]).astype(np.float32)
    folding = folding_for_evolution(topology, game)
    parameters = folding.mutation(parameters)
    if not folding.is_free.all():
        parameters[~folding.is_free] = features_for(game).network.parameters
    return parameters


def outputs_for(game: Game, kind: Kind) -> list[int]:
    """Return which of a network's outputs decide controls of this kind."""
    return [head.first for head in game.encoding.heads if head.kind is kind]


def continued(start: Player, settings: NetworkSettings, game: Game) -> Network:
    """Return the `--from` player as a run goes on with it: with the delay and the hold that the user has set."""
    network, asked = starting_network(start), settings.topology(game)
    own = network.topology
    if asked.memory not in (0, own.memory):
        raise UserError(
            f"network.memory is {asked.memory}, but the --from player keeps its wiring, which has a memory of "
            f"{own.memory}. Leave out one of the two."
        )
    timed = replace(own, delay=asked.delay or own.delay, hold=asked.hold if asked.hold > 1 else own.hold)
    return Network(timed, network.parameters)


def starting_network(start: Player) -> Network:
    """Return the user's `--from` player, which keeps its own wiring."""
    if not isinstance(start, Network):
        raise UserError("--from needs a trained network: a run, a saved player or a shipped champion, with no options.")
    return start


def network_from_tree(tree: Tree) -> Network:
    """Return a network that a method kept in its state."""
    if not isinstance(network := player_from_tree(tree), Network):
        raise TypeError("a network was expected")
    return network


def mutants(
    parameters: np.ndarray, count: int, rates: Sequence[float], sizes: Sequence[float], rng: Rng,
    folded: LinearMap = np.asarray,
) -> np.ndarray:  # fmt: skip
    """Return mutants. Each draws a rate and a size: that share of its parameters moves by about that much.

    `folded` fits the changes to the size of the inputs, as `folding_for_evolution(topology, game).mutation` does.
    """
    rate = np.array(rates)[rng.below(len(rates), count, 1)]
    size = np.array(sizes, np.float32)[rng.below(len(sizes), count, 1)]
    moved = rng.uniform(count, len(parameters)) < rate
    return np.asarray(parameters + folded(rng.normal(count, len(parameters)) * size * moved))
