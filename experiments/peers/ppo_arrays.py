"""What the peers' learners share: push-off self-play and the optimizer, with `ppo`'s defaults. `xp` is NumPy or JAX.

Arrays have a field to a row. A state is (11, MATCHES): two balls and the step. Samples are both seats of every match.
"""

import itertools
from dataclasses import replace

import arrays
import numpy as np
from arrays import R
from work import GAME

from evo.nets.network import Network, layered
from evo.training.methods.ppo.defaults import settings_for

S = settings_for(GAME)
WIDTHS = 13, 64, 64, 5  # four buttons and the value
SAMPLES = 2 * S.matches * S.decisions  # in an update
DRAWS = 12  # uniform numbers for a start


def first_layers(seed):
    """A list of weights (outputs, inputs) and biases (outputs, 1), in turn."""
    rng, layers = np.random.default_rng(seed), []
    for inputs, outputs in itertools.pairwise(WIDTHS):
        size = 0.01 if outputs == WIDTHS[-1] else np.sqrt(2 / inputs)
        layers += [np.float32(size * rng.normal(size=(outputs, inputs))), np.zeros((outputs, 1), np.float32)]
    return layers


def as_player(layers):
    *hidden, weights, biases = map(np.asarray, layers)
    parts = [*hidden[1::2], biases[:4] + 0.5, *hidden[::2], weights[:4]]  # A button is down above 0.5.
    wiring = layered(WIDTHS[0], WIDTHS[1:-1], 4, "relu", "identity")
    drawing = replace(wiring, temperatures=(1.0,) * 4)
    return Network(drawing, np.concatenate([part.ravel() for part in parts]))


def starts(xp, u):
    """The game's real starts, and its practice starts."""
    zero, t = 0 * u[0], xp.floor(300 * (2 + 2 * u[10]) / 3)
    real = [-1.5 - 2.5 * u[0], 0.5 + 2 * u[1], zero, zero, zero + 1]
    real += [1.5 + 2.5 * u[5], 0.5 + 2 * u[6], zero, zero, zero + 1, zero]
    width = arrays.half_width(xp, t)
    stray = [[(2 * x - 1) * width, 0.5 + 2.5 * y, 8 * vx - 4, 8 * vy - 4, e] for x, y, vx, vy, e in (u[:5], u[5:10])]
    return xp.where(u[11] < S.practice, xp.stack([*stray[0], *stray[1], t]), xp.stack(real))


def observe(xp, state):
    me, foe = xp.concatenate([state[:5], state[5:10]], axis=1), xp.concatenate([state[5:10], state[:5]], axis=1)
    return xp.stack(arrays.inputs(xp, me, foe, xp.tile(arrays.half_width(xp, state[10]), 2)))


def advance(xp, state, buttons, fresh):
    """Return the state at the next decision, and each sample's reward and ending."""
    first, second, t = tuple(state[:5]), tuple(state[5:10]), state[10]
    for _ in range(S.repeat):
        width, t = arrays.half_width(xp, t), t + 1
        first, second = arrays.step(xp, first, second, buttons[:, : S.matches], buttons[:, S.matches :], width)
    lost, won = first[1] < R.out_below, second[1] < R.out_below
    done, lead = lost | won | (t >= R.max_steps), won.astype(xp.float32) - lost
    state = xp.where(done, fresh, xp.stack([*first, *second, t]))
    return state, xp.concatenate([lead, -lead]), xp.tile(done, 2).astype(xp.float32)


def annealed(first, final, updates):
    return final + (first - final) / (1 + updates / S.annealing)


def descend(xp, layers, moments, gradients, count, rate):
    """Muon for the hidden weights and Adam for the rest. Returns the layers and the moments."""
    scale = xp.minimum(1.0, 1 / (xp.sqrt(sum((gradient * gradient).sum() for gradient in gradients)) + 1e-8))
    new_layers, new_moments = [], []
    for index, (layer, (first, second), gradient) in enumerate(zip(layers, moments, gradients, strict=True)):
        gradient = gradient * scale
        first, second = 0.9 * first + 0.1 * gradient, 0.99 * second + 0.01 * gradient * gradient
        if index in (0, 2):
            x = 0.9 * first + 0.1 * gradient
            x = x / (xp.sqrt((x * x).sum()) + 1e-8)
            for _ in range(5):
                gram = x.T @ x
                x = 3.4445 * x + x @ (-4.775 * gram + 2.0315 * gram @ gram)
            change = 0.2 * len(x) ** 0.5 * x
        else:
            change = first / (1 - 0.9**count) / (xp.sqrt(second / (1 - 0.99**count)) + 1e-8)
        new_layers.append(layer - rate * (change + S.decay * layer))
        new_moments.append((first, second))
    return new_layers, new_moments
