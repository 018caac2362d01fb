"""A gauntlet for the neighbourhood of an equilibrium, where good players tie and none beats every earlier version."""

from collections.abc import Sequence

import numpy as np

from evo.engine.arena import Arena
from evo.players import Player
from evo.rng import Rng
from evo.store.documents import Tree
from evo.training.gauntlet import Gauntlet, SignificanceRule, Verdict
from evo.training.pool import Pool
from evo.training.settings import GauntletSettings
from sims.outside.game import OutsideGame

_OPPONENTS = 2
_STANDARD_ERRORS = 1.0
_KEPT, _CLEAR_LEAD = 0.7, 0.05  # of the earlier duels at each new one; and of the score
_GROWTH = 0.08  # A trial is made about as large as can be afforded once in this share of the run's steps.
_LEAD_ALLOWED = 0.2  # the share of its lead over the champion that a candidate may lose against a weak opponent


class MaximinGauntlet(Gauntlet):
    """Promotes a candidate unless its worst score is clearly below the champion's worst, or it fails a weak opponent.

    Both meet each other, and on the same starts the members of the pool that give the most trouble. A tie goes to
    the candidate, which has learnt for longer. Of two candidates, the second stands only while it clearly leads the
    first in their duels, of which each trial has one.
    """

    def __init__(self, arena: Arena, archive: Sequence[Player], pool: Pool, settings: GauntletSettings, pairs: int):
        super().__init__(arena, archive, SignificanceRule(settings), settings.baselines)
        self.pool, self._least_pairs, self._most_pairs = pool, pairs, max(pairs, settings.max_pairs)
        self._pair_steps = 0.0  # that the last trial took, for each of its pairs
        self._duels = np.zeros(2)  # the sum of the second candidate's leads, and their number. Older ones fade
        self._passed_at = self._refused_at = 0  # the run's steps at the last verdict. The other of the two is 0

    @property
    def is_open(self) -> bool:
        """A refusal may be bad luck. In a slow game the share alone could leave it standing for the whole run."""
        return super().is_open or 0 < 2 * self._refused_at <= self.arena.steps

    def run(self, candidates: Sequence[Player], rng: Rng) -> Verdict:
        """A young run learns faster than its share can pay for trials, so between them it is taken on trust."""
        steps, before = self.arena.steps, self.steps
        if self.is_open:
            pairs, verdict = self._pairs, super().run(candidates, rng)
            self._pair_steps = (self.steps - before) / pairs
        elif self._passed_at and self._affordable_pairs < 2 and steps > (1 + _GROWTH) * self._passed_at:
            verdict = Verdict(self._leader(candidates))
        else:
            return Verdict()
        self._passed_at, self._refused_at = (0, self.arena.steps) if verdict.promoted is None else (steps, 0)
        return verdict

    def judge(self, candidates: Sequence[Player], rng: Rng) -> Verdict:
        champion, pairs = self.archive[-1], self._pairs
        if len(candidates) > 1:
            scores = self.arena.play(candidates[1:], candidates[:1], rng.seeds(pairs)).pair_scores
            self._duels = _KEPT * self._duels + ((scores - 0.5).sum(), pairs)
        candidate = self._leader(candidates)
        members = sorted((m for m in self.pool.members if m.player is not champion), key=lambda member: member.score)
        others = [member.player for member in members[:_OPPONENTS]]
        against_others = self._leads([candidate, champion], others, rng.seeds(len(others), pairs))
        duel = self._leads([candidate], [champion], rng.seeds(pairs))[0]
        tables = np.concatenate([against_others, [duel, -duel]], axis=1)
        worst = [table[table.mean(axis=1).argmin()] for table in tables]
        if worst[0].mean() < worst[1].mean() - _STANDARD_ERRORS * np.sqrt((worst[0].var() + worst[1].var()) / pairs):
            return Verdict()
        return self._face_baselines(candidate, pairs, rng, _LEAD_ALLOWED * float(np.clip(duel.mean(), 0, 0.5)))

    def state(self) -> Tree:
        verdict_at = [self._passed_at, self._refused_at]
        return super().state() | {"pair_steps": self._pair_steps, "verdict_at": verdict_at, "duels": self._duels}

    def restore(self, state: Tree) -> None:
        super().restore(state)
        self._duels = np.reshape(state["duels"], 2)
        self._pair_steps, (self._passed_at, self._refused_at) = (
            float(state["pair_steps"]),
            map(int, state["verdict_at"]),
        )

    def _leader(self, candidates: Sequence[Player]) -> Player:
        return candidates[-1 if self._duels[0] > _CLEAR_LEAD * self._duels[1] else 0]

    @property
    def _affordable_pairs(self) -> int:
        return int(self.rule.share * _GROWTH * self.arena.steps / self._pair_steps) if self._pair_steps else 0

    @property
    def _pairs(self) -> int:
        return min(max(self._affordable_pairs, self._least_pairs), self._most_pairs)

    def _leads(self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray) -> np.ndarray:
        """Return each pair's lead: in points if the game counts any, as the better poker player wins fewer hands."""
        results, game = self.arena.play(players, opponents, seeds), self.arena.game
        # An outside game's margin is only its rewards, which need not show who won.
        if game.margin and not isinstance(game, OutsideGame):
            return np.asarray(results.margins.mean(axis=-1, dtype=np.float64))
        return results.pair_scores - 0.5
