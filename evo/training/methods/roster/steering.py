"""Making PPO prefer the decisions that move a player's traits in one direction.

As a reward, a trait would be learnt only once the value could predict it, and the value's neurons are the policy's
too. So each decision is credited directly with how far the traits move soon after it.
"""

import numpy as np

from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.samples import slice_rows
from sims.controls import THRESHOLD, Kind


def steer(learner: Learner, weights: np.ndarray, strength: float, foresight: float, tracks: list[np.ndarray]) -> None:
    """Add to each advantage one that is `strength` times as large, as a root mean square.

    `weights` are those of the terms (see `traits`), and `foresight` is how many decisions ahead they count.
    """
    game, rows, (mean, scale) = learner.policy.game, slice_rows(learner.policy), learner.normalization
    of_values, of_sizes, of_outputs = np.split(weights.astype(np.float32), [game.inputs, 2 * game.inputs])

    def row(number: int) -> np.ndarray:
        """Shape (slices, tracks, lanes)."""
        return np.concatenate([own[:, :, number] for own in tracks]).swapaxes(0, 1).copy()

    decided, goes_on = row(rows.decided) != 0, row(rows.done) == 0
    places, credit = np.zeros((2, *decided.shape), np.float32)
    for at in np.flatnonzero((of_values != 0) | (of_sizes != 0)).tolist():
        values = row(at) / scale[at] + mean[at]
        places += of_values[at] * values + of_sizes[at] * np.abs(values)
    ahead, is_followed = np.zeros_like(places[0]), np.zeros_like(decided[0])
    for at in reversed(range(len(places))):
        credit[at] = np.where(is_followed & goes_on[at], ahead - places[at], 0)
        ahead = np.where(decided[at], places[at] + credit[at] * np.float32(1 - 1 / foresight), ahead)
        is_followed |= decided[at]
    for head in game.encoding.heads:
        if (own_weights := of_outputs[head.first : head.first + head.size, None, None, None]).any():
            drawn = np.array([row(rows.drawn + head.first + member) for member in range(head.size)])
            used = drawn == drawn.max(axis=0) if head.kind is Kind.CHOICE else drawn > THRESHOLD
            used = np.abs(drawn).clip(0, 1) if head.kind is Kind.AXIS else used
            credit += (np.where(np.isfinite(drawn), used, 0) * own_weights).sum(axis=0)
    if not decided.any():
        return
    size = np.sqrt(np.square(row(rows.advantage)[decided], dtype=np.float64).mean())
    credit -= credit[decided].mean()
    credit *= np.float32(strength * size / (credit[decided].std() + 1e-9))
    parts = np.split(np.where(decided, credit, 0).swapaxes(0, 1), np.cumsum(list(map(len, tracks)))[:-1])
    for own, part in zip(tracks, parts, strict=True):
        own[:, :, rows.advantage] += part
        own[:, :, rows.value] -= part  # The value's target is the sum of these two, and must not change.
