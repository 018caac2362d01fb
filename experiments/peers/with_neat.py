"""Plain Python, with neat-python's evaluator. It is slow enough to be given only the first few matches."""

import importlib.util
import itertools
import math

import numpy as np
from neat.nn import FeedForwardNetwork
from work import ENCODING, Work

from sims.game import DRAW, FIRST_WINS, PLAYING

CONNECTIONS_PLAYED = 3000  # its matches, times the connections of a network

# A copy of the game's own rules, on Python's floats and maths: the float32 ones would slow it down.
_spec = importlib.util.find_spec("sims.games.pushoff.rules")
game = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(game)
game.hypot, game.sign = math.hypot, lambda x: (x > 0) - (x < 0)
game.clamp = lambda x, low, high: min(max(x, low), high)
_SCALES = [each.scale for each in ENCODING.inputs], [each.mirrored_scale for each in ENCODING.inputs]


def prepare(work: Work):
    count = max(1, CONNECTIONS_PLAYED // work.players[0].topology.connections)
    matches = [
        (_evaluator(work.players[player]), _evaluator(work.opponents[opponent]), work.starts()[match].tolist())
        for player, opponent, match in itertools.islice(np.ndindex(work.shape), count)
    ]
    return lambda: np.array([_play(*match) for match in matches]).T


def _evaluator(network) -> FeedForwardNetwork:
    def clamp(z):
        return max(0.0, min(1.0, z))

    topology, nodes = network.topology, []
    for index, node in enumerate(topology.nodes):
        links = list(zip(node.sources, network.weights(index).tolist(), strict=True))
        nodes.append((topology.inputs + index, clamp, sum, float(network.bias(index)), 1.0, links))
    return FeedForwardNetwork(list(range(topology.inputs)), list(topology.outputs), nodes)


def _act(network: FeedForwardNetwork, obs):
    inputs = [value * scale for value, scale in zip(obs, _SCALES[obs.x < 0], strict=True)]
    left, right, boost, dive = (output > 0.5 for output in network.activate(inputs))
    return game.Buttons(right, left, boost, dive) if obs.x < 0 else game.Buttons(left, right, boost, dive)


def _play(mine, theirs, balls) -> tuple[float, int]:
    rules, state, outcome = game.Rules(), game.State(game.Ball(*balls[0]), game.Ball(*balls[1]), 0), PLAYING
    while outcome == PLAYING:
        pressed = _act(mine, game.observe(rules, state, 0)), _act(theirs, game.observe(rules, state, 1))
        state = game.step(rules, state, *pressed)
        outcome = game.outcome(rules, state)
    return 0.5 if outcome == DRAW else float(outcome == FIRST_WINS), state.t
