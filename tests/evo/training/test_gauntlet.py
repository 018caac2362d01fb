"""The gauntlet's rules and error rates, on an arena whose true scores are known."""

import numpy as np
import pytest

from evo.engine.results import Results
from evo.rng import Rng
from evo.training.gauntlet import FixedStartRule, Gauntlet, SignificanceRule
from evo.training.settings import GauntletSettings
from sims.catalog import load_game


class CoinArena:
    """A version is the candidate's true chance against it. Both matches of a pair end alike, the noisiest case."""

    game = load_game("pushoff")

    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.steps = 0
        self.met = []

    def play(self, players, opponents, seeds):
        chances = np.array(opponents, float)[None, :, None, None]
        draws = self.random.random((len(players), len(opponents), seeds.shape[-1], 1))
        scores = np.repeat(draws < chances, 2, axis=3).astype(np.float32)
        self.steps += scores.size
        self.met += [opponent for opponent in opponents if opponent not in self.met]
        return Results(scores, np.ones_like(scores), scores, scores)


def promotion_rate(archive, attempts):
    arena, trial = CoinArena(), SignificanceRule(GauntletSettings(share=1))
    gauntlet = Gauntlet(arena, archive, trial)
    return np.mean([gauntlet.run(["mutant"], Rng(0)).promoted is not None for _ in range(attempts)])


def test_a_candidate_that_is_no_better_passes_at_most_at_the_error_rate():
    assert 0.005 < promotion_rate([0.5], 3000) <= 0.05


def test_a_clearly_better_candidate_passes():
    assert promotion_rate([0.6], 300) > 0.95


@pytest.mark.parametrize("versions", [1, 40])
def test_being_even_with_earlier_versions_stops_at_most_the_error_rate(versions):
    assert promotion_rate([0.5] * versions + [1.0], 400) >= 0.95


def test_one_old_version_that_wins_stops_the_candidate_and_is_named():
    archive = [0.9] * 50
    archive[3] = 0.1
    verdict = Gauntlet(CoinArena(), archive, SignificanceRule(GauntletSettings())).run(["mutant"], Rng(0))
    assert verdict.promoted is None
    assert verdict.stopped_by == (3,)


def test_every_version_is_played_newest_first_and_clear_ones_get_few_matches():
    arena, archive = CoinArena(), [1 + number / 1000 for number in range(100)]
    assert Gauntlet(arena, archive, SignificanceRule(GauntletSettings())).run(["mutant"], Rng(0)).promoted
    assert arena.met == archive[::-1]
    assert arena.steps == 2 * 128 + 99 * 2 * 8


def test_attempts_are_spaced_out_to_keep_the_share():
    arena, archive = CoinArena(), [1.0]
    gauntlet = Gauntlet(arena, archive, SignificanceRule(GauntletSettings(share=0.1)))
    for _ in range(3000):
        arena.steps += 1000
        if gauntlet.run([1.0], Rng(0)).promoted:
            archive.append(1.0)
    assert 100 < len(archive) < 400
    assert gauntlet.steps / arena.steps == pytest.approx(0.1, abs=0.005)


@pytest.mark.parametrize(("archive", "passes"), [([1, 1, 1], True), ([0, 1, 1], False), ([1, 1, 0], False)])
def test_the_original_rule_needs_a_win_against_every_version(archive, passes):
    verdict = Gauntlet(CoinArena(), archive, FixedStartRule(np.array([7]))).run(["mutant"], Rng(0))
    assert (verdict.promoted == "mutant") == passes


def test_it_waits_for_its_share_unless_the_method_plays_no_matches_of_its_own():
    arena = CoinArena()
    gauntlet = Gauntlet(arena, [0.5], SignificanceRule(GauntletSettings(share=0.1)))
    gauntlet.run(["mutant"], Rng(0))
    assert gauntlet.is_open
    arena.steps = 9 * gauntlet.steps
    assert not gauntlet.is_open
    arena.steps = 11 * gauntlet.steps
    assert gauntlet.is_open
