"""The gauntlet's check that a candidate still beats the weak opponents that earlier champions beat, from both seats."""

import numpy as np

from evo.engine.arena import Arena
from evo.players import Player
from evo.players.bots import Baseline
from evo.rng import Rng
from evo.statistics import estimate
from evo.store.documents import Tree

BASELINES = {"idle": Baseline(random=False), "random": Baseline(random=True)}
_STANDARD_ERRORS, _TOLERANCE = 1.5, 0.02
_LEAST_PAIRS, _SECOND_LOOK = 8, 3  # A candidate that looks worse plays this many times as many again.
_KEPT = 0.75  # of the earlier champions' evidence at each promotion, as one trial alone establishes little


class BaselineRecord:
    """The best scores that any champion has shown. Comparing with the last one alone would let them slip."""

    def __init__(self) -> None:
        self.levels = np.zeros((len(BASELINES), 2))  # by opponent and seat
        self._evidence = np.zeros((3, *self.levels.shape))  # matches, and the sums of the scores and of their squares
        self.scores: dict[str, float] = {}  # as last measured, of a champion

    def forgotten(self, arena: Arena, candidate: Player, pairs: int, rng: Rng, allowance: float = 0) -> tuple[str, ...]:
        """Return against whom the candidate is clearly below the record. If nobody, its scores enter the record."""
        pairs, least = max(pairs, _LEAST_PAIRS), self.levels - _TOLERANCE - allowance
        sums = _played(arena, candidate, pairs, rng)
        if (sums[1] / sums[0] < least).any() and not (_bound(sums, +1) < least).any():
            sums += _played(arena, candidate, _SECOND_LOOK * pairs, rng)
        below = (_bound(sums, +1) < least).any(axis=1)
        if not below.any():
            self._evidence = _KEPT * self._evidence + sums
            self.levels = np.maximum(self.levels, _bound(self._evidence, -1))
            self.scores = dict(zip(BASELINES, (sums[1] / sums[0]).mean(axis=1).tolist(), strict=True))
        return tuple(name for name, is_below in zip(BASELINES, np.ravel(below), strict=True) if is_below)

    def state(self) -> Tree:
        return {"levels": self.levels, "evidence": self._evidence, "scores": self.scores}

    def restore(self, state: Tree) -> None:
        self.levels = np.reshape(state["levels"], self.levels.shape)
        self._evidence = np.reshape(state["evidence"], self._evidence.shape)
        self.scores = {name: float(state["scores"][name]) for name in BASELINES if name in state["scores"]}


def _played(arena: Arena, candidate: Player, pairs: int, rng: Rng) -> np.ndarray:
    scores = arena.play([candidate], list(BASELINES.values()), rng.seeds(pairs)).scores[0].astype(np.float64)
    return np.array([np.ones_like(scores), scores, scores * scores]).sum(axis=2)


def _bound(sums: np.ndarray, side: int) -> np.ndarray:
    """Return the upper or the lower confidence bound of each mean score."""
    centre, error = estimate(sums[1], sums[2], sums[0, 0, 0], _STANDARD_ERRORS)
    return np.asarray(centre + side * _STANDARD_ERRORS * error)
