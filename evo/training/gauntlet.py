"""The way into the archive: beat the champion, then hold up against every earlier version and the baselines."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple, Protocol

import numpy as np

from evo.engine.arena import Arena
from evo.players import Player
from evo.rng import Rng
from evo.statistics import estimate
from evo.store.documents import Tree
from evo.training.baselines import BaselineRecord
from evo.training.settings import GauntletSettings
from sims.game import RealTimeGame

_BASELINE_PAIRS = 32
_BASELINE_ALLOWANCE = 0.03  # of the score, which a candidate may lose there, as it is clearly better than the champion


class Verdict(NamedTuple):
    promoted: Player | None = None
    stopped_by: tuple[int, ...] = ()  # the versions that the last candidate failed against
    forgotten: tuple[str, ...] = ()  # likewise, the baselines


class PromotionRule(Protocol):
    share: float  # of the run's steps that the gauntlet may take

    def beat(self, arena: Arena, candidates: Sequence[Player], champion: Player, rng: Rng) -> np.ndarray:
        """Which candidates beat the champion."""

    def fails(self, arena: Arena, candidate: Player, versions: Sequence[Player], total: int, rng: Rng) -> np.ndarray:
        """For each of these versions, out of `total` earlier ones, whether it stops the candidate."""


class Gauntlet:
    def __init__(self, arena: Arena, archive: Sequence[Player], rule: PromotionRule, baselines: bool = False):
        self.arena, self.archive, self.rule = arena, archive, rule
        self.record = BaselineRecord() if baselines else None
        self.steps = 0

    @property
    def is_open(self) -> bool:
        """Attempts wait until the gauntlet is within its share, so they space out as the archive grows."""
        # A method that plays no matches of its own would wait for ever.
        return self.steps <= self.rule.share * self.arena.steps or self.steps == self.arena.steps

    def run(self, candidates: Sequence[Player], rng: Rng) -> Verdict:
        """Return the verdict on these candidates, or an empty one while the gauntlet is closed."""
        if not candidates or not self.is_open:
            return Verdict()
        before = self.arena.steps
        verdict = self.judge(candidates, rng)
        self.steps += self.arena.steps - before
        return verdict

    def judge(self, candidates: Sequence[Player], rng: Rng) -> Verdict:
        """Promote the first candidate that passes."""
        verdict = Verdict(stopped_by=(len(self.archive) - 1,))
        for index in np.flatnonzero(self.rule.beat(self.arena, candidates, self.archive[-1], rng)).tolist():
            verdict = self._face_earlier_versions(candidates[index], rng)
            if verdict.promoted is not None:
                break
        return verdict

    def columns(self) -> dict[str, float]:
        """Return the champion's scores against the baselines, for the metrics log."""
        return {f"against_{name}": score for name, score in self.record.scores.items()} if self.record else {}

    def state(self) -> Tree:
        return {"record": self.record and self.record.state()}

    def restore(self, state: Tree) -> None:
        if self.record:
            self.record.restore(state["record"])

    def _face_baselines(self, candidate: Player, pairs: int, rng: Rng, allowance: float) -> Verdict:
        forgotten = self.record.forgotten(self.arena, candidate, pairs, rng, allowance) if self.record else ()
        return Verdict(forgotten=forgotten) if forgotten else Verdict(candidate)

    def _face_earlier_versions(self, candidate: Player, rng: Rng) -> Verdict:
        """In batches that double, as most candidates that fail do so against a recent version."""
        total = end = len(self.archive) - 1
        size = 8
        while end > 0:
            numbers = np.arange(end - 1, max(end - size, 0) - 1, -1)
            failed = self.rule.fails(self.arena, candidate, [self.archive[n] for n in numbers.tolist()], total, rng)
            if failed.any():
                return Verdict(stopped_by=tuple(numbers[failed].tolist()))
            end, size = end - size, size * 2
        return self._face_baselines(candidate, _BASELINE_PAIRS, rng, _BASELINE_ALLOWANCE)


class FixedStartRule:
    """The original rule: win from both sides of one start. On a board or with unlike seats, win the pair."""

    share = 1.0

    def __init__(self, start: np.ndarray):
        self.start = start

    def beat(self, arena: Arena, candidates: Sequence[Player], champion: Player, rng: Rng) -> np.ndarray:
        return self._won(arena, candidates, [champion])[:, 0]

    def fails(self, arena: Arena, candidate: Player, versions: Sequence[Player], total: int, rng: Rng) -> np.ndarray:
        return ~self._won(arena, [candidate], versions)[0]

    def _won(self, arena: Arena, players: Sequence[Player], opponents: Sequence[Player]) -> np.ndarray:
        scores = arena.play(players, opponents, self.start).mean_scores
        return scores == 1 if isinstance(arena.game, RealTimeGame) and not arena.game.seats_differ else scores > 0.5


class SignificanceRule:
    """Two one-sided tests of the mean pair score against 0.5, on fresh starts, each looking at growing samples.

    A candidate that is no better than the champion passes the first with a chance of `error_rate` at most. One that
    is even with every earlier version fails the second with a chance of `error_rate` at most, over all of them.
    """

    def __init__(self, settings: GauntletSettings):
        self.share, self.error_rate = settings.share, settings.error_rate
        self.champion_looks = [settings.max_pairs // 4, settings.max_pairs]
        self.earlier_looks = sorted({8, 32, max(32, settings.max_pairs // 4), settings.max_pairs})

    def beat(self, arena: Arena, candidates: Sequence[Player], champion: Player, rng: Rng) -> np.ndarray:
        z = _z(self.error_rate / len(self.champion_looks) / len(candidates))
        return np.array([self._test(arena, one, [champion], self.champion_looks, z, rng)[0] for one in candidates])

    def fails(self, arena: Arena, candidate: Player, versions: Sequence[Player], total: int, rng: Rng) -> np.ndarray:
        z = _z(self.error_rate / len(self.earlier_looks) / total)
        return self._test(arena, candidate, versions, self.earlier_looks, -z, rng)

    @staticmethod
    def _test(
        arena: Arena, candidate: Player, versions: Sequence[Player], looks: list[int], z: float, rng: Rng
    ) -> np.ndarray:
        """Where the score is shown to be above 0.5 (positive `z`) or below it. Stops at the first such finding."""
        sums, squares = np.zeros((2, len(versions)))
        undecided, found, played = np.arange(len(versions)), np.zeros(len(versions), bool), 0
        for pairs in looks:
            seeds = rng.seeds(len(undecided), pairs - played)
            scores = arena.play([candidate], [versions[i] for i in undecided.tolist()], seeds).pair_scores[0]
            sums[undecided] += scores.sum(axis=1)
            squares[undecided] += (scores * scores).sum(axis=1)
            centre, error = estimate(sums[undecided], squares[undecided], played := pairs, z)
            evidence = (centre - 0.5) / error * np.sign(z)
            found[undecided] = evidence > abs(z)
            # A sample that leans the other way is clear enough, and gets no more matches.
            undecided = undecided[evidence > (0 if z > 0 else -0.5)]
            if found.any() or not len(undecided):
                break
        return found


def _z(tail: float) -> float:
    """Rounded, as the last bits come from the platform's logarithm."""
    return round(NormalDist().inv_cdf(1 - tail), 3)
