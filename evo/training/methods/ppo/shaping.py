"""Reward shaping that is found in the game itself, by return decomposition (after Arjona-Medina et al., 2019).

A long match pays once, at its end. But the last observation of a match mostly shows how it ended: who has more health,
or where the ball is. So the result is regressed on that observation, and each change of the fitted sum, the
*potential*, is paid as soon as it happens. What is left of the result is paid at the end.
"""

import numpy as np

from evo.training.methods.ppo.samples import ENDED, SliceRows
from evo.training.normalizer import Normalization

LEAST_ENDINGS, _ENDINGS = 64, 1024  # The fit is made from the latest ones.
_RIDGE = 0.1  # for each ending, in normalised inputs
_DOUBT = 16  # a further ridge, as strong as this many endings, so that the first few are not trusted
_ITERATIONS = 12


def with_endings(
    endings: np.ndarray, tracks: list[np.ndarray], rows: SliceRows, normalization: Normalization
) -> np.ndarray:
    """Return the latest endings. Each is a row: the inputs of a match's last decision, and then its reward."""
    found = [endings]
    for own in tracks:
        track, index, lane = np.nonzero((own[:, :, rows.done] == ENDED) & (own[:, :, rows.decided] != 0))
        samples = own[track, index, :, lane]
        inputs = normalization.undone(samples[:, : rows.memory]).astype(np.float32)
        found.append(np.column_stack([inputs, samples[:, rows.reward]]))
    return np.concatenate(found)[-_ENDINGS:]


def fitted_potential(endings: np.ndarray, normalization: Normalization) -> np.ndarray:
    """Return a weight for each raw input. This is ridge regression by conjugate gradients, which needs no BLAS."""
    weights = np.zeros(len(normalization.mean))
    centred = endings - np.add.reduce(endings, axis=0, dtype=np.float64) / len(endings)
    inputs, ridge = centred[:, :-1] * normalization.scale, _RIDGE * len(endings) + _DOUBT
    direction = residual = np.add.reduce(inputs * centred[:, -1:], axis=0)
    for _ in range(_ITERATIONS):
        if (size := (residual * residual).sum()) < 1e-12:
            break
        image = np.add.reduce(inputs * (inputs * direction).sum(axis=1, keepdims=True), axis=0) + ridge * direction
        step = size / (direction * image).sum()
        weights, residual = weights + step * direction, residual - step * image
        direction = residual + (residual * residual).sum() / size * direction
    return np.asarray(weights * normalization.scale, np.float32)
