"""Rock-paper-scissors in a cross-table, which no rating can show."""

import numpy as np
from scipy.sparse import csgraph

from evo.evaluation.crosstable import CrossTable

MAX_CYCLES = 20
Ring = tuple[int, ...]  # each player beats the next, and the last beats the first


def find_cycles(table: CrossTable, through: int = 0) -> list[Ring]:
    """Up to MAX_CYCLES rings of clear wins, shortest first, and then by their weakest win.

    These are the rings of three, and for a player that is in none, the shortest longer one.
    Each begins with its last-listed player, whose index is `through` or more.
    """
    wins = np.where(table.clear_wins(), table.scores, 0)
    rings: set[Ring] = set()
    for last in range(through, len(wins)):
        rings.update(_triangles(wins, last))
    rings.update(ring for ring in _longer_rings(wins) if ring[0] >= through)
    return sorted(rings, key=lambda ring: (len(ring), -min(scores_around(table, ring)), ring))[:MAX_CYCLES]


def scores_around(table: CrossTable, ring: Ring) -> list[float]:
    """Each player's score against the next."""
    return [float(score) for score in table.scores[ring, np.roll(ring, -1)]]


def _triangles(wins: np.ndarray, last: int) -> list[Ring]:
    """The strongest rings of three in which `last` has the highest index."""
    beaten, beating = np.flatnonzero(wins[last, :last]), np.flatnonzero(wins[:last, last])
    weakest = np.minimum(wins[np.ix_(beaten, beating)], np.minimum.outer(wins[last, beaten], wins[beating, last]))
    rows, columns = np.nonzero(weakest)
    best = np.argsort(-weakest[rows, columns], kind="stable")[:MAX_CYCLES]
    return [(last, int(beaten[rows[i]]), int(beating[columns[i]])) for i in best]


def _longer_rings(wins: np.ndarray) -> list[Ring]:
    edges = (wins > 0).astype(np.float64)
    _, groups = csgraph.connected_components(edges, connection="strong")
    in_a_ring = np.bincount(groups)[groups] > 1
    in_a_triangle = ((edges @ edges) * edges.T).any(axis=1)
    rings = []
    for player in np.flatnonzero(in_a_ring & ~in_a_triangle).tolist():
        nearest_first, previous = csgraph.breadth_first_order(edges, player)
        path = [int(nearest_first[edges[nearest_first, player].argmax()])]
        while path[0] != player:
            path.insert(0, int(previous[path[0]]))
        turn = path.index(max(path))
        rings.append((*path[turn:], *path[:turn]))
    return rings
