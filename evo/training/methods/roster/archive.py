"""The elites: the best player found for each kind of behaviour."""

from typing import NamedTuple, Self

import numpy as np

from evo.nets.network import Network
from evo.store.documents import Tree
from evo.store.players import player_to_tree
from evo.training.variation import network_from_tree


class Elite(NamedTuple):
    network: Network
    place: np.ndarray  # its traits, in units
    quality: float  # its score against the champion, less a penalty if it does worse than that against `random`

    def to_tree(self) -> Tree:
        return {"network": player_to_tree(self.network), "place": self.place, "quality": self.quality}

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        return cls(network_from_tree(tree["network"]), tree["place"], float(tree["quality"]))


def distances(places: list[np.ndarray]) -> np.ndarray:
    """Return the distance between every two, and infinity from each to itself."""
    stacked = np.array(places)
    return np.asarray(np.sqrt(np.square(stacked[:, None] - stacked).sum(axis=2)) + np.diag([np.inf] * len(places)))


def with_elite(elites: list[Elite], new: Elite, capacity: int, good: float) -> list[Elite]:
    """Return the archive with one more. When it is full, the two that behave most alike compete for their cell.

    Between two that are `good`, the one that is further from all the others stays.
    """
    elites = [*elites, new]
    if len(elites) > capacity:
        apart = distances([elite.place for elite in elites])
        novelty = np.where(np.isfinite(apart), apart, 0).sum(axis=1)
        pair = divmod(int(apart.argmin()), len(elites))
        del elites[min(pair, key=lambda at: (min(elites[at].quality, good), novelty[at]))]
    return elites


def cast_of(elites: list[Elite], size: int, good: float) -> list[Elite]:
    """Return `size` elites that are far apart: `good` ones, or if those are too few, the best."""
    ranked = sorted(elites, key=lambda elite: -elite.quality)
    ranked = ranked[: max(size, sum(elite.quality >= good for elite in ranked))]
    # Each close pair is a crowd, and the closest count by far the most.
    crowding = np.square(np.square(1 / (distances([elite.place for elite in ranked]) + 1e-3)))
    chosen = list(range(min(size, len(ranked))))
    for turn in range(4 * len(chosen)):
        others = chosen[: turn % len(chosen)] + chosen[turn % len(chosen) + 1 :]
        costs = crowding[:, others].sum(axis=1)
        costs[others] = np.inf
        chosen[turn % len(chosen)] = int(costs.argmin())
    return [ranked[at] for at in sorted(chosen)]
