"""Opponents that are made from a game's contract alone. They play in ways that self-play never shows a learner."""

import functools

import numpy as np

from evo.nets.features import Features
from evo.nets.network import Network, Topology, layered
from evo.rng import Rng
from evo.training.normalizer import Folding, Normalization
from sims.controls import Kind
from sims.game import Game

_INPUTS_OF_A_REFLEX = 2.0  # on average
_HABITS = 0.4  # the share of a mutant's outputs that are pushed
_AXIS_PUSH, _LOGIT_PUSH = 0.7, 4.0


def random_network(game: Game, features: Features, normalization: Normalization, rng: Rng) -> Network:
    """Return an opponent of reflexes: each output follows a few inputs, or none. It may chase, flee or stand still."""
    inputs = len(normalization.mean)
    topology, (bias, weight) = _linear(inputs, game.outputs), np.square(rng.uniform(2))
    # An axis has no threshold to stay under, so it takes much smaller parameters to keep one still.
    scales = 2 * np.array([bias if kind is Kind.AXIS else 1 for kind in output_kinds(game)])
    wired = rng.uniform(game.outputs, inputs) < _INPUTS_OF_A_REFLEX / inputs
    weights = weight * weight * scales[:, None] * rng.normal(game.outputs, inputs) * wired
    biases = bias * scales * rng.normal(game.outputs)
    parameters = np.concatenate([biases, weights.ravel()], dtype=np.float32)
    return features.before(Network(topology, Folding(topology, normalization).folded(parameters)))


def mutant_of(network: Network, game: Game, rng: Rng) -> Network:
    """Return the network with habits: it is skilled, but too fond of some controls, and shy of others."""
    topology, parameters = network.topology, network.parameters.copy()
    pushes = [_AXIS_PUSH if kind is Kind.AXIS else _LOGIT_PUSH for kind in output_kinds(game)]
    nodes = np.array(topology.outputs[: game.outputs]) - topology.inputs
    parameters[nodes] += rng.normal(game.outputs) * pushes * (rng.uniform(game.outputs) < _HABITS)
    return Network(topology, parameters)


def output_kinds(game: Game) -> list[Kind]:
    """Return the kind of control that each of a network's outputs belongs to."""
    return [head.kind for head in game.encoding.heads for _ in range(head.size)]


@functools.cache
def _linear(inputs: int, outputs: int) -> Topology:
    return layered(inputs, [], outputs, output_activation="identity")
