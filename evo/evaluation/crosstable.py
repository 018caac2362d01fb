"""Everyone against everyone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from evo.engine.arena import Arena
from evo.players import Player
from evo.rng import Rng
from evo.statistics import Estimate, estimate

_PAIRS_AT_ONCE = 1 << 18  # bounds the memory, however large the field


@dataclass(frozen=True)
class CrossTable:
    """Both arrays have the shape (players, players). Each pairing has starts of its own, so they are independent."""

    scores: np.ndarray  # the row's mean score against the column; 0.5 on the diagonal
    spread: np.ndarray  # the sum of the pair scores' squared distances from that mean
    pairs: int  # in each pairing

    def estimate(self, z: float) -> Estimate:
        total = self.scores * self.pairs
        return estimate(total, self.spread + total * self.scores, self.pairs, z)

    def clear_wins(self) -> np.ndarray:
        """Where the row beats the column. The chance that any one of these is luck is 5 % over the whole table."""
        players = len(self.scores)
        z = NormalDist().inv_cdf(1 - 0.05 / max(2, players * (players - 1)))
        centre, error = self.estimate(z)
        return np.asarray(centre - z * error > 0.5)


def play_all(
    arena: Arena, players: Sequence[Player], pairs: int, seed: int, done: Callable[[float], None]
) -> CrossTable:
    """`done` hears the share that is played. A player added at the end leaves the others' scores as they were."""
    count = len(players)
    scores, spread = np.full((count, count), 0.5), np.zeros((count, count))
    total, finished, width = count * (count - 1) * pairs, 0, max(1, _PAIRS_AT_ONCE // pairs)

    def show(matches: int) -> None:
        done((finished + matches) / total)

    for row in range(1, count):
        rng = Rng(seed, "tournament", row)
        for first in range(0, row, width):
            columns = slice(first, min(row, first + width))
            opponents = players[columns]
            samples = arena.play([players[row]], opponents, rng.seeds(len(opponents), pairs), show).pair_scores[0]
            scores[row, columns] = samples.mean(axis=1)
            scores[columns, row] = (1 - samples).mean(axis=1)
            spread[row, columns] = spread[columns, row] = samples.var(axis=1) * pairs
            finished += 2 * samples.size
            show(0)
    return CrossTable(scores, spread, pairs)
