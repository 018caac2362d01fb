"""The gauntlet's check that a candidate still beats the weak opponents that earlier champions beat, from both seats."""

import numpy as np

from evo.engine.arena import Arena
from evo.players import Player
from evo.players.bots import Baseline
from evo.rng import Rng
from evo.statistics import estimate
from evo.store.documents import Tree

BASELINES = {"idle": Baseline(random=False), "random": Baseline(random=True)}
_TO_ESTABLISH, _TO_REFUSE = 2.0, 1.5  # standard errors
_TOLERANCE = 0.02


class BaselineRecord:
    """The best scores that any champion has shown. Comparing with the last one alone would let them slip."""

    def __init__(self) -> None:
        self.levels = np.zeros((len(BASELINES), 2))  # by opponent and seat
        self.scores: dict[str, float] = {}  # as last measured, of a champion

    def forgotten(self, arena: Arena, candidate: Player, pairs: int, rng: Rng, allowance: float = 0) -> tuple[str, ...]:
        """Return against whom the candidate is clearly below the record. If nobody, its scores enter the record."""
        scores = arena.play([candidate], list(BASELINES.values()), rng.seeds(pairs)).scores[0].astype(np.float64)
        sums = scores.sum(axis=1), (scores * scores).sum(axis=1)
        centre, error = estimate(*sums, pairs, _TO_REFUSE)
        below = (centre + _TO_REFUSE * error < self.levels - _TOLERANCE - allowance).any(axis=1)
        if not below.any():
            centre, error = estimate(*sums, pairs, _TO_ESTABLISH)
            self.levels = np.maximum(self.levels, centre - _TO_ESTABLISH * error)
            self.scores = dict(zip(BASELINES, scores.mean(axis=(1, 2)).tolist(), strict=True))
        return tuple(name for name, is_below in zip(BASELINES, below, strict=True) if is_below)

    def state(self) -> Tree:
        return {"levels": self.levels, "scores": self.scores}

    def restore(self, state: Tree) -> None:
        self.levels = np.reshape(state["levels"], self.levels.shape)
        self.scores = {name: float(state["scores"][name]) for name in BASELINES if name in state["scores"]}
