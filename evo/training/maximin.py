"""A gauntlet for the neighbourhood of an equilibrium, where good players tie and none beats every earlier version."""

from collections.abc import Sequence

import numpy as np

from evo.engine.arena import Arena
from evo.players import Player
from evo.rng import Rng
from evo.training.gauntlet import Gauntlet, SignificanceRule, Verdict
from evo.training.pool import Pool
from evo.training.settings import GauntletSettings
from sims.game import RealTimeGame
from sims.outside.game import OutsideGame

_OPPONENTS = 4
_STANDARD_ERRORS = 1.0


class MaximinGauntlet(Gauntlet):
    """Promotes a candidate unless its worst score is clearly below the champion's worst.

    Both meet each other, and on the same starts the members of the pool that give the most trouble. A tie goes to
    the candidate, which has learnt for longer.
    """

    def __init__(self, arena: Arena, archive: Sequence[Player], pool: Pool, settings: GauntletSettings, pairs: int):
        super().__init__(arena, archive, SignificanceRule(settings))
        self.pool, self.pairs = pool, pairs

    def judge(self, candidates: Sequence[Player], rng: Rng) -> Verdict:
        candidate, champion = candidates[0], self.archive[-1]
        members = sorted((m for m in self.pool.members if m.player is not champion), key=lambda member: member.score)
        others = [member.player for member in members[:_OPPONENTS]]
        against_others = self._leads([candidate, champion], others, rng.seeds(len(others), self.pairs))
        duel = self._leads([candidate], [champion], rng.seeds(self.pairs))[0]
        tables = np.concatenate([against_others, [duel, -duel]], axis=1)
        worst = [table[table.mean(axis=1).argmin()] for table in tables]
        error = np.sqrt((worst[0].var() + worst[1].var()) / self.pairs)
        return Verdict(candidate) if worst[0].mean() >= worst[1].mean() - _STANDARD_ERRORS * error else Verdict()

    def _leads(self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray) -> np.ndarray:
        """Return each pair's lead: in points if the game counts any, as the better poker player wins fewer hands."""
        results = self.arena.play(players, opponents, seeds)
        # An outside game's margin is only its rewards, which need not show who won.
        if isinstance(game := self.arena.game, RealTimeGame) and game.margin and not isinstance(game, OutsideGame):
            return np.asarray(results.margins.mean(axis=-1, dtype=np.float64))
        return results.pair_scores - 0.5
