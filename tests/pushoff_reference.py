"""A second, slow way to play push-off, which shares no code with the arena or the network evaluator."""

import numpy as np

from evo.nets.network import Network
from sims import draws
from sims.game import DRAW, PLAYING
from sims.games.pushoff import GAME
from sims.match import PlainMatch

SCALE = np.array([0.2, 0.2, 0.2, 0.2, 1, 0.2, 0.2, 0.2, 0.2, 1, 0.2, 0.5, 0.5], np.float32)
MIRROR = np.array([-1, 1, -1, 1, 1, -1, 1, -1, 1, 1, 1, -1, 1], np.float32)
# Matches end sooner than by default, and still have hits, falls and draws.
SHORT = GAME.with_rules({"shrink_after": 20, "shrink_steps": 60, "max_steps": 70})


def random_network(topology, seed, spread=0.6):
    return Network(topology, np.random.default_rng(seed).normal(0, spread, topology.size))


def values_of(network, inputs):
    """Every value of a network of clamped sums, added from the left in float32."""
    topology = network.topology
    values, weights = list(np.float32(inputs)), iter(network.parameters[len(topology.nodes) :])
    for node, total in zip(topology.nodes, network.parameters, strict=False):
        for source in node.sources:
            total = total + next(weights) * values[source]
        values.append(min(max(total, np.float32(0)), np.float32(1)) if node.activation == "clamp" else total)
    return values


def policy_of(network):
    def policy(obs, noise):
        mirrored = obs.x < 0
        inputs = [*np.float32(obs) * SCALE * (MIRROR if mirrored else 1), noise][: network.topology.inputs]
        values = values_of(network, inputs)
        left, right, boost, dive = (bool(values[output] > 0.5) for output in network.topology.outputs)
        return (right, left, boost, dive) if mirrored else (left, right, boost, dive)

    return policy


def play(game, policies, seed):
    """The state and both players' buttons at each step, and the first player's score."""
    match, trace = PlainMatch(game, seed), []
    while match.outcome == PLAYING:
        pressed = tuple(policies[seat](match.observe(seat), draws.noise(seed, match.steps, seat)) for seat in (0, 1))
        trace.append((match.state, pressed))
        match.step(*pressed)
    return trace, 0.5 if match.outcome == DRAW else 2.0 - match.outcome
