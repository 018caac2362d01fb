"""Running statistics of the observations that a game gives no scale for."""

import numpy as np

from evo.training.methods.ppo.policy import Normalization
from sims.game import Game

_MOST_DEVIATIONS = 6  # A rare value must not swamp the other inputs, and a folded layer cannot clip it.


def no_statistics(game: Game) -> np.ndarray:
    """Return rows for the number of batches, the mean, the mean square, the least and the most of each input."""
    return np.array([0, 0, 0, np.inf, -np.inf])[:, None].repeat(game.inputs, axis=1)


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
    own &= batches > 0
    reach = np.where(own, np.maximum(most - mean, mean - least), 0)
    deviation = np.maximum(np.sqrt(np.maximum(square - mean * mean, 0)), reach / _MOST_DEVIATIONS)
    varies = reach > 1e-5 * np.abs(mean)
    deviation = np.where(own, np.where(varies, deviation, np.maximum(np.abs(mean), 1)), 1)
    return Normalization(np.where(own, mean, 0).astype(np.float32), (1 / deviation).astype(np.float32))
