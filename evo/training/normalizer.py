"""Brings the observations that a game gives no scale for to a size that networks learn from."""

import functools
from typing import NamedTuple

import numpy as np

from evo.nets.features import count_features
from evo.nets.network import Topology
from evo.training.random_play import random_play
from sims.game import Game

_MOST_DEVIATIONS = 6  # A rare value must not swamp the other inputs, and a folded layer cannot clip it.
_LARGEST_PLAIN, _LEAST_PLAIN_RANGE = 4.0, 0.1
_RESOLUTION = 2.0**-21  # A few steps of float32, as a share of a value. A smaller change is only rounding.


class Normalization(NamedTuple):
    """A network learns from `(input - mean) * scale`. Each has the shape (inputs,)."""

    mean: np.ndarray
    scale: np.ndarray

    def undone(self, fed: np.ndarray) -> np.ndarray:
        """Return the inputs that gave these, in float64. Shape (samples, inputs)."""
        return np.asarray(fed.astype(np.float64) / self.scale + self.mean)


def no_normalization(inputs: int) -> Normalization:
    return Normalization(np.zeros(inputs, np.float32), np.ones(inputs, np.float32))


def no_statistics(inputs: int) -> np.ndarray:
    """Return rows for the number of batches, the mean, the mean square, the least and the most of each input."""
    return np.array([0, 0, 0, np.inf, -np.inf])[:, None].repeat(inputs, axis=1)


def with_batch(statistics: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Return the statistics with one more batch. `inputs` are not normalised, and have the shape (samples, inputs)."""
    batches, mean, square, least, most = statistics
    means = (np.add.reduce(values, axis=0) / len(inputs) for values in (inputs, inputs * inputs))
    mean, square = (old + (new - old) / (batches + 1) for old, new in zip((mean, square), means, strict=True))
    return np.array([batches + 1, mean, square, np.minimum(least, inputs.min(0)), np.maximum(most, inputs.max(0))])


def normalization(statistics: np.ndarray, game: Game) -> Normalization:
    batches, mean, square, least, most = statistics
    scaled = {(seat, at) for seat in (0, 1) for name in game.scale for at in game.observations[seat].positions(name)}
    own = [each.member is None and (each.seat or 0, each.source) not in scaled for each in game.encoding.inputs]
    own = np.pad(own, (0, len(mean) - len(own)), constant_values=True) & (batches > 0)  # The rest are features.
    reach = np.where(own, np.maximum(most - mean, mean - least), 0)
    deviation = np.maximum(np.sqrt(np.maximum(square - mean * mean, 0)), reach / _MOST_DEVIATIONS)
    varies = reach > _RESOLUTION * np.abs(mean)
    deviation = np.where(own, np.where(varies, deviation, np.maximum(np.abs(mean), 1)), 1)
    return Normalization(np.where(own, mean, 0).astype(np.float32), (1 / deviation).astype(np.float32))


def normalization_for_evolution(game: Game) -> Normalization:
    """Return a fixed normalisation, from random play. It leaves alone an input whose size suits a network already."""
    statistics = with_batch(no_statistics(game.inputs), random_play(game).inputs)
    least, most = statistics[3:]
    unsuited = (np.maximum(most, -least) > _LARGEST_PLAIN) | ((least < most) & (most - least < _LEAST_PLAIN_RANGE))
    statistics[0] *= unsuited
    return normalization(statistics, game)


class Folding:
    """Turns the parameters of a network that is fed normalised inputs into those of one that is fed them as they are.

    This is linear, so a folded mutation can be added to folded parameters.
    """

    def __init__(self, topology: Topology, normalization: Normalization):
        fixed = count_features(topology, len(normalization.mean))
        self.is_free = np.ones(topology.size, bool)  # Features never change.
        self.is_free[:fixed] = self.is_free[len(topology.nodes) : topology.first_weights[fixed]] = False
        self._changes = bool(normalization.mean.any() or (normalization.scale != 1).any())
        if self._changes:
            nodes, others = topology.nodes, topology.values - len(normalization.mean)
            sources = [source for node in nodes for source in node.sources]
            self._owners = np.repeat(np.arange(len(nodes)), [len(node.sources) for node in nodes])
            self._scales = np.pad(normalization.scale, (0, others), constant_values=1)[sources]
            is_sum = np.array(
                [node.aggregation == "sum" for node in nodes]
            )  # Only a sum can take a mean into its bias.
            self._means = np.pad(normalization.mean, (0, others)).astype(np.float64)[sources] * is_sum[self._owners]

    def folded(self, parameters: np.ndarray) -> np.ndarray:
        """Takes one network's parameters, or a row of them for each of many."""
        if not self._changes:
            return parameters
        biases, weights = np.split(parameters, [-len(self._scales) or parameters.shape[-1]], axis=-1)
        weights = weights * self._scales
        return np.concatenate([self._shifted(biases, -weights), weights], axis=-1, dtype=np.float32)

    def mutation(self, changes: np.ndarray) -> np.ndarray:
        """Return changes to the parameters, made to fit the size of the inputs."""
        return self.folded(changes if self.is_free.all() else changes * self.is_free)

    def unfolded(self, parameters: np.ndarray) -> np.ndarray:
        if not self._changes:
            return parameters
        biases, weights = np.split(parameters, [-len(self._scales) or parameters.shape[-1]], axis=-1)
        return np.concatenate([self._shifted(biases, weights), weights / self._scales], axis=-1, dtype=np.float32)

    def _shifted(self, biases: np.ndarray, weights: np.ndarray) -> np.ndarray:
        shifted = biases.astype(np.float64)
        np.add.at(shifted.T, self._owners, (weights * self._means).T)
        return shifted


@functools.lru_cache(maxsize=32)
def folding_for_evolution(topology: Topology, game: Game) -> Folding:
    return Folding(topology, normalization_for_evolution(game))
