"""The elites: the best player found for each kind of behaviour, and how well one match tells two of them apart."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from evo.nets.network import Network
from evo.rng import Rng
from evo.store.documents import Tree
from evo.store.players import player_to_tree
from evo.training.variation import network_from_tree

_LEAST_SPREAD = 0.25  # units. However steady two players are, a smaller difference goes unseen.
_DOUBT = 1.5  # standard errors of a difference, which may be chance
_OBSERVED = 0.3  # the size of the observations' part in a first aim, beside 1 for the controls'


class Elite(NamedTuple):
    network: Network
    places: np.ndarray  # its traits in each of some matches against the champion, as `Traits.places` gives them
    quality: float  # its score against the champion, lowered if it does badly against other elites or baselines

    def to_tree(self) -> Tree:
        return {"network": player_to_tree(self.network), "places": self.places, "quality": self.quality}

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        return cls(network_from_tree(tree["network"]), tree["places"], float(tree["quality"]))


def separations(elite: Elite, others: Sequence[Elite]) -> np.ndarray:
    """Return d' to each of the others: the distance between the centroids, over the matches' spread along that line.

    At 2, the nearest centroid is the wrong one in 16 % of the matches, and at 4 in 2 %.
    """
    theirs = np.array([other.places for other in others])
    gaps = _gaps(elite, theirs)
    lengths = np.sqrt(np.square(gaps).sum(axis=-1))
    lines = (gaps / (lengths[..., None] + 1e-9))[:, :, None]
    variances = sum((places * lines).sum(axis=-1).var(axis=-1) for places in (elite.places, theirs)) / 2
    return np.asarray((lengths / np.sqrt(variances + _LEAST_SPREAD * _LEAST_SPREAD)).mean(axis=1))


def confusion(separation: np.ndarray) -> np.ndarray:
    """Return about how often two players are mistaken for each other. The normal tail differs between CPUs."""
    return np.asarray(0.5 / np.square(np.square(1 + separation / 10 + np.square(separation) / 25)))


def first_aims(count: int, is_control: np.ndarray, rng: Rng) -> np.ndarray:
    """Return directions that lie mostly among the controls' traits, where they have pushed each other apart.

    A player can keep up a habit of its controls in every match, but what it observes depends on the opponent too.
    """
    drawn = rng.normal(count, len(is_control))
    aims = drawn * is_control if is_control.any() else drawn
    for _ in range(32):
        gaps = aims[:, None] - aims
        aims = unit(aims + (gaps / (np.square(gaps).sum(axis=2, keepdims=True) + 0.01)).mean(axis=1))
    return unit(aims + _OBSERVED * unit(drawn * ~is_control) * is_control.any())


def away_from(elite: Elite, others: Sequence[Elite]) -> np.ndarray:
    """Return the direction in which an elite would least be mistaken for the others."""
    gaps = _gaps(elite, np.array([other.places for other in others])).sum(axis=1)
    return unit((unit(gaps) * confusion(separations(elite, others))[:, None]).sum(axis=0))


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True)) + 1e-9))


def _gaps(elite: Elite, theirs: np.ndarray) -> np.ndarray:
    """Return the differences of the centroids, less what chance explains. Shape (others, seats, traits)."""
    gaps = elite.places.mean(axis=1) - theirs.mean(axis=2)
    variances = (elite.places.var(axis=1) + theirs.var(axis=2)) / theirs.shape[2]
    return np.asarray(np.sign(gaps) * np.sqrt(np.maximum(np.square(gaps) - _DOUBT * _DOUBT * variances, 0)))


def _confusions(elites: Sequence[Elite]) -> np.ndarray:
    table = np.zeros((len(elites), len(elites)))
    for at in range(1, len(elites)):
        table[at, :at] = table[:at, at] = confusion(separations(elites[at], elites[:at]))
    return table


def with_elite(elites: list[Elite], new: Elite, capacity: int, good: float) -> list[Elite]:
    """Return the archive with one more. When it is full, the two that behave most alike compete for their cell.

    Between two that are `good`, the one that is less like all the others stays.
    """
    elites = [*elites, new]
    if len(elites) > capacity:
        alike = _confusions(elites)
        pair = divmod(int(alike.argmax()), len(elites))
        del elites[min(pair, key=lambda at: (min(elites[at].quality, good), -alike[at].sum()))]
    return elites


def cast_of(elites: list[Elite], size: int, good: float) -> list[Elite]:
    """Return the `size` elites that are told apart best: `good` ones, or if those are too few, the best."""
    ranked = sorted(elites, key=lambda elite: -elite.quality)
    ranked = ranked[: max(size, sum(elite.quality >= good for elite in ranked))]
    alike, casts = _confusions(ranked), []
    for first in range(len(ranked)):  # From each start, swap one member at a time for the best in its place.
        chosen = [(first + at) % len(ranked) for at in range(size)]
        for _ in range(3 * size):
            costs = alike[:, chosen[1:]].sum(axis=1)
            costs[chosen[1:]] = np.inf
            chosen = [*chosen[1:], int(costs.argmin())]
        casts.append(sorted(chosen))
    return [ranked[at] for at in min(casts, key=lambda cast: alike[np.ix_(cast, cast)].sum())]
