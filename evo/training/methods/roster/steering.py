"""A reward for moving a player's traits in one direction, paid at every decision."""

import numpy as np

from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.samples import slice_rows
from evo.training.methods.roster.effects import Effects
from sims.controls import THRESHOLD, Kind

_MOST = 2.0  # units from the mean. Without a limit, a few extreme matches would pay better than a steady habit.


def steer(learner: Learner, effects: Effects, weights: np.ndarray, worth: float, tracks: list[np.ndarray]) -> None:
    """Add the reward to the advantages, and so to the value's targets.

    `weights` are those of the terms (see `traits`), and `worth` is the reward for one unit in one decision.
    """
    rows = slice_rows(learner.policy)
    slices = np.concatenate(tracks).transpose(2, 1, 0, 3)  # (rows, slices, tracks, lanes)
    decided, goes_on = slices[rows.decided] != 0, slices[rows.done] == 0
    if not decided.any():
        return
    styles = _styles(learner, effects, weights, slices)
    rewards = (styles - styles[decided].mean()).clip(-_MOST, _MOST)
    # Their mean is 0, or it would pay to drag a match out.
    rewards = (rewards - rewards[decided].mean()) * np.float32(worth) * decided
    decays = np.where(decided, goes_on * np.float32(learner.settings.discount * learner.settings.gae_lambda), 1)
    for at in reversed(range(len(rewards) - 1)):
        rewards[at] += decays[at] * rewards[at + 1]
    rewards *= decided
    parts = np.split(rewards.swapaxes(0, 1), np.cumsum(list(map(len, tracks)))[:-1])
    for own, part in zip(tracks, parts, strict=True):
        own[:, :, rows.advantage] += part


def _styles(learner: Learner, effects: Effects, weights: np.ndarray, slices: np.ndarray) -> np.ndarray:
    """Return the weighted sum of each decision's terms."""
    game, (mean, scale), first = learner.policy.game, learner.normalization, slice_rows(learner.policy).drawn
    used = slices[first : first + game.outputs].copy()
    for head in game.encoding.heads:
        drawn = used[head.first : head.first + head.size]
        done = drawn == drawn.max(axis=0) if head.kind is Kind.CHOICE else drawn > THRESHOLD
        drawn[:] = np.where(np.isfinite(drawn), drawn.clip(-1, 1) if head.kind is Kind.AXIS else done, 0)
    used, styles = effects.effective(used), np.zeros(slices.shape[1:], np.float32)
    of_values, of_sizes = np.split(weights.astype(np.float32), 2)
    for at in np.flatnonzero((of_values != 0) | (of_sizes != 0)).tolist():
        values = slices[at] / scale[at] + mean[at] if at < game.inputs else used[at - game.inputs]
        styles += of_values[at] * values + of_sizes[at] * np.abs(values)
    return styles
