from dataclasses import replace

import numpy as np
import pytest

from evo.engine.results import Results
from evo.rng import Rng
from evo.training.baselines import BASELINES
from evo.training.gauntlet import Verdict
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
    gauntlet = MaximinGauntlet(
        TableArena(game, table), ["old"], Pool(4, ["attacker"]), GauntletSettings(baselines=False), 8
    )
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


class SeatArena:
    """A player is its score in each seat against `idle`. It always beats `random`, and ties with other players."""

    game, steps = GAME, 0

    def play(self, players, opponents, seeds):
        def scores(player, opponent):
            wanted = {BASELINES["idle"]: player, BASELINES["random"]: (1, 1)}.get(opponent, (0.5, 0.5))
            return 0.5 + 0.5 * (np.linspace(0.5, 1, seeds.shape[-1], endpoint=False)[:, None] < wanted)

        table = np.array([[scores(player, opponent) for opponent in opponents] for player in players])
        table = table.reshape(len(players), len(opponents), seeds.shape[-1], 2)
        return Results(table, 0 * table, 0 * table, table)


def verdicts(*candidates, pairs=256):
    gauntlet = MaximinGauntlet(SeatArena(), [(0.5, 0.5)], Pool(4, []), GauntletSettings(), pairs)
    return [gauntlet.judge([candidate], Rng(0)) for candidate in candidates]


def test_a_candidate_that_gives_up_a_seat_against_idle_is_refused_and_idle_joins_the_pool():
    *passed, refused = verdicts((0.5, 0.5), (0.8, 0.9), (0.9, 0.89), (1.0, 0.75))
    assert all(verdict.promoted for verdict in passed) and refused == Verdict(forgotten=("idle",))
    (pool := Pool(4, [])).hear(refused, [])
    assert [member.player for member in pool.draw(1, Rng(0))] == [BASELINES["idle"]]


def test_the_smallest_trials_together_are_enough_to_notice_a_lost_seat():
    assert verdicts((1, 1), (1, 1), (1, 1), (1, 0.5), pairs=4)[-1].forgotten == ("idle",)


def test_small_losses_against_idle_cannot_add_up():
    promoted = [verdict.promoted for verdict in verdicts(*((score, score) for score in np.arange(0.95, 0.6, -0.02)))]
    assert promoted[1] and min(filter(None, promoted)) > (0.85, 0.85)


def test_an_opponent_that_always_wins_is_made_to_slip_until_the_learner_catches_up():
    (member,) = (pool := Pool(4, [BASELINES["idle"]])).members
    for _ in range(10):
        pool.record([member], np.zeros(1))
    assert member.opponent.player is member.player and 0.2 < member.opponent.mistakes < 1
    for _ in range(10):
        pool.record([member], np.full(1, 0.5))
    assert member.opponent is member.player


@pytest.mark.parametrize(("duel", "chosen"), [(0.3, "quick"), (0.52, "quick"), (0.7, "held")])
def test_the_second_of_two_candidates_stands_only_if_it_clearly_beats_the_first(duel, chosen):
    table = {("held", "quick"): duel, ("held", "old"): 0.6, ("quick", "old"): 0.6}
    gauntlet = MaximinGauntlet(TableArena(GAME, table), ["old"], Pool(4, []), GauntletSettings(baselines=False), 8)
    assert gauntlet.judge(["quick", "held"], Rng(0)).promoted == chosen
