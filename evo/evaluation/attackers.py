"""The field that an attack starts with. Where an attacker starts matters more than how long it trains."""

from collections.abc import Sequence

import numpy as np

from evo.loading.players import CHECKPOINTS, NamedPlayer
from evo.nets.network import Network, Node, Topology
from evo.players.handicap import unhandicapped
from evo.rng import Rng
from evo.store.players import read_player
from evo.training.settings import NetworkSettings
from evo.training.variation import random_parameters, starting_network
from sims.game import Game

_RANDOM_SIZES = (16, 32)
_EXTRA_NEURONS = 16


def starting_field(game: Game, victim: NamedPlayer, given: Sequence[NamedPlayer], rng: Rng) -> dict[str, Network]:
    """Networks by where they come from: random weights, the victim's own, the user's, and the shipped ones."""
    field = {}
    for hidden in _RANDOM_SIZES:
        topology = NetworkSettings(hidden=[hidden]).topology(game)
        field[f"random weights, {hidden} neurons"] = Network(topology, random_parameters(topology, rng))
    own = unhandicapped(victim.player)
    if isinstance(own, Network):
        field["the victim's weights"] = own
        field[f"the victim's weights and {_EXTRA_NEURONS} more neurons"] = widened(own, _EXTRA_NEURONS, rng)
    for named in given:
        field[named.name] = starting_network(named.player)
    for path in sorted(CHECKPOINTS.rglob("*.safetensors")):
        saved = read_player(path)
        is_victim = isinstance(own, Network) and np.array_equal(own.parameters, saved.player.parameters)
        if saved.game.name == game.name and not saved.game.edited(game) and not is_victim:
            field[f"the shipped {path.stem}"] = saved.player
    return field


def widened(network: Network, extra: int, rng: Rng) -> Network:
    """The same player with more hidden neurons, which the outputs do not listen to yet."""
    old, inputs = network.topology, network.topology.inputs
    added = tuple(range(inputs, inputs + extra))

    def moved(values: Sequence[int]) -> tuple[int, ...]:
        return tuple(value if value < inputs else value + extra for value in values)

    nodes = [Node(tuple(range(inputs)))] * extra
    weights = [rng.normal(extra * inputs) / np.float32(np.sqrt(inputs))]
    for index, node in enumerate(old.nodes):
        listens = inputs + index in old.outputs and node.aggregation == "sum"
        nodes.append(node._replace(sources=moved(node.sources) + added * listens))
        weights += [network.weights(index), np.zeros(extra * listens, np.float32)]
    biases = [np.full(extra, 0.25, np.float32), network.parameters[: len(old.nodes)]]
    return Network(Topology(inputs, tuple(nodes), moved(old.outputs)), np.concatenate(biases + weights))
