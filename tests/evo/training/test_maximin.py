from dataclasses import replace

import numpy as np
import pytest

from evo.engine.results import Results
from evo.rng import Rng
from evo.training.maximin import MaximinGauntlet
from evo.training.pool import Pool
from evo.training.settings import GauntletSettings
from sims.games.pushoff import GAME


class TableArena:
    """Players are names, and a table has each pairing's score. Its margins favour whoever scores less."""

    def __init__(self, game, table):
        self.game, self.table = game, table

    def play(self, players, opponents, seeds):
        means = np.array([[self.table[player, opponent] for opponent in opponents] for player in players])
        scores = np.broadcast_to(means[..., None, None], (*means.shape, seeds.shape[-1], 2))
        return Results(scores, 0 * scores, 0.5 - scores, scores)


def promotes(duel, new, old, game=GAME):
    table = {("new", "old"): duel, ("new", "attacker"): new, ("old", "attacker"): old}
    gauntlet = MaximinGauntlet(TableArena(game, table), ["old"], Pool(4, ["attacker"]), GauntletSettings(), 8)
    return gauntlet.judge(["new"], Rng(0)).promoted == "new"


@pytest.mark.parametrize(
    ("duel", "new", "old", "promoted"),
    [(0.5, 0.5, 0.5, True), (0.45, 0.4, 0.2, True), (0.6, 0.2, 0.4, False), (0.3, 0.9, 0.6, False)],
)
def test_the_better_worst_score_wins_and_a_tie_goes_to_the_candidate(duel, new, old, promoted):
    assert promotes(duel, new, old) == promoted


def test_points_count_where_the_game_has_them():
    assert not promotes(0.3, 0.3, 0.4)
    assert promotes(0.3, 0.3, 0.4, replace(GAME, margin=lambda rules, state: 0))
