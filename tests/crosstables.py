"""Cross-tables with known true scores, sampled without playing."""

import numpy as np

from evo.evaluation.crosstable import CrossTable


def from_elo(ratings):
    ratings = np.asarray(ratings, float)
    return 1 / (1 + 10 ** ((ratings - ratings[:, None]) / 400))


def with_wins(players, wins):
    """Even, except for `wins`: {(winner, loser): score}."""
    scores = np.full((players, players), 0.5)
    for (winner, loser), score in wins.items():
        scores[winner, loser], scores[loser, winner] = score, 1 - score
    return scores


def pair_scores(chances, pairs, rng, luck="own"):
    """Shape (*chances.shape, pairs). The start may decide nothing, the winner, or the winning seat."""
    first, second = rng.random((2, *np.shape(chances), pairs))
    second = {"own": second, "winner": first, "seat": 1 - first}[luck]
    chances = np.asarray(chances)[..., None]
    return ((first < chances).astype(float) + (second < chances)) / 2


def sampled(true_scores, pairs, rng, luck="own"):
    samples = pair_scores(true_scores, pairs, rng, luck)
    lead, spread = np.triu(samples.mean(axis=2) - 0.5, 1), np.triu(samples.var(axis=2) * pairs, 1)
    return CrossTable(0.5 + lead - lead.T, spread + spread.T, pairs)


def exact(scores, pairs=200):
    """The table that these scores give on average."""
    spread = pairs * scores * (1 - scores) / 2
    np.fill_diagonal(spread, 0)
    return CrossTable(scores, spread, pairs)
