"""A network looks at a symmetric board from every side, so what it learns about one corner holds for all."""

import weakref
from dataclasses import replace

import numpy as np

from evo.nets.evaluator import activations
from evo.nets.network import Network, Node, Topology
from evo.rng import Rng
from sims.board import BoardGame, Symmetry
from sims.game import Game

_PROBES, _TOLERANCE = 4, 1e-4  # random inputs; of the spread of the outputs for them

_unfolded: weakref.WeakKeyDictionary[Topology, dict[tuple[Symmetry, ...], tuple[Topology, np.ndarray]]]
_unfolded = weakref.WeakKeyDictionary()


def as_played(network: Network, game: Game) -> Network:
    """Return the plain network that computes this one's ratings in the game.

    It has a copy for the board as it is, then one for each symmetry, and outputs that add up theirs in that order.
    A network with memory or noise among its inputs sees the board only as it is. So does one whose weights ppo has
    tied, as every view would give it the same ratings.
    """
    if not (isinstance(game, BoardGame) and game.symmetries):
        return network
    outputs = len(network.topology.outputs)
    if network.topology.inputs != game.inputs or outputs not in (1, game.moves, game.moves + 1):
        return network
    is_from_ppo = outputs >= game.moves and (network.topology.temperatures or outputs > game.moves)
    if is_from_ppo and _is_equivariant(network, game):
        return network
    known, symmetries = _unfolded.setdefault(network.topology, {}), tuple(game.symmetries)
    if symmetries not in known:
        known[symmetries] = _unfold(network.topology, symmetries)
    topology, order = known[symmetries]
    return Network(topology, np.append(network.parameters, np.array([0, 1], np.float32)).take(order))


def _is_equivariant(network: Network, game: BoardGame) -> bool:
    probes, outputs = Rng(0, "symmetry").normal(_PROBES, game.inputs), list(network.topology.outputs)
    plain = activations(network, probes)[:, outputs]
    for features, moves in game.symmetries:
        turned = activations(network, probes[:, list(features)])[:, outputs]
        if not np.abs(turned - plain[:, [*moves, game.moves][: len(outputs)]]).max() < _TOLERANCE * np.ptp(plain):
            return False
    return True


def _unfold(topology: Topology, symmetries: tuple[Symmetry, ...]) -> tuple[Topology, np.ndarray]:
    """Return the topology, and where each of its parameters lies among the old ones followed by a 0 and a 1."""
    inputs, count, outputs = topology.inputs, len(topology.nodes), len(topology.outputs)
    views = [Symmetry(range(inputs), range(outputs)), *symmetries]
    nodes: list[Node] = []
    terms: list[list[int]] = [[] for _ in range(outputs)]
    for view in views:
        places = [*view.features, *range(inputs + len(nodes), inputs + len(nodes) + count)]
        nodes += [node._replace(sources=tuple(places[source] for source in node.sources)) for node in topology.nodes]
        rated = [*view.moves, len(view.moves)][:outputs] if outputs > 1 else [0]  # A value comes after the moves.
        for output, move in zip(topology.outputs, rated, strict=True):
            terms[move].append(places[output])
    sums = tuple(range(inputs + len(nodes), inputs + len(nodes) + outputs))
    nodes += [Node(tuple(sources), "identity") for sources in terms]
    biases = [np.tile(np.arange(count), len(views)), np.full(outputs, topology.size)]
    weights = [np.tile(np.arange(count, topology.size), len(views)), np.full(outputs * len(views), topology.size + 1)]
    temperatures = tuple(len(views) * each for each in topology.temperatures)  # as the outputs are sums, not means
    unfolded = replace(topology, nodes=tuple(nodes), outputs=sums, temperatures=temperatures)
    return unfolded, np.concatenate(biases + weights)
