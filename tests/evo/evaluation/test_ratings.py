import numpy as np
import pytest
from crosstables import exact, from_elo, sampled, with_wins
from scipy.optimize import root

from evo.evaluation.cycles import MAX_CYCLES, find_cycles
from evo.evaluation.ratings import rate


def tangled(players, seed):
    """Far from transitive: each pairing is off its ratings by about 350 Elo."""
    rng = np.random.default_rng(seed)
    grudges, strengths = rng.normal(0, 1.5, (players, players)), rng.normal(0, 1, players)
    return 1 / (1 + np.exp(grudges.T - grudges + strengths - strengths[:, None]))


def true_ratings(scores):
    found = root(lambda elo: (from_elo(elo) - scores).sum(axis=1) + elo.mean() / 400, np.zeros(len(scores)))
    assert found.success
    return found.x


def test_three_wins_in_four_are_191_elo():
    assert rate(exact(with_wins(2, {(0, 1): 0.75}), 100_000)).elo == pytest.approx([95.42, -95.42], abs=0.01)


def test_ratings_are_recovered_from_their_own_table():
    elo = np.array([-700, -100, 0, 50, 750])
    assert rate(exact(from_elo(elo), 1_000_000)).elo == pytest.approx(elo, abs=0.1)


@pytest.mark.parametrize("players", [2, 3, 60])
@pytest.mark.parametrize("pairs", [1, 100, 10_000_000])
def test_a_strict_order_has_finite_ratings_in_that_order(players, pairs):
    scores = np.triu(np.ones((players, players)), 1) + np.eye(players) / 2
    elo, intervals = rate(exact(scores, pairs))
    assert np.isfinite(intervals).all()
    assert (np.diff(elo) < 0).all()
    assert (intervals[:, 0] < elo).all() and (elo < intervals[:, 1]).all()


@pytest.mark.parametrize(
    ("truth", "pairs", "luck", "trials"),
    [
        (from_elo([0, 100]), 100, "own", 800),
        (from_elo(np.arange(6) * 80), 100, "winner", 250),
        (from_elo(np.arange(10) * 400), 100, "own", 200),
        (tangled(6, 1), 100, "own", 250),
        (tangled(6, 2), 100, "seat", 250),
        (tangled(40, 3), 25, "own", 40),
    ],
    ids=["two", "lucky starts", "wide field", "not transitive", "lucky seats", "many players"],
)
def test_intervals_cover_95_percent(truth, pairs, luck, trials):
    rng, elo = np.random.default_rng(4), true_ratings(truth)
    intervals = np.array([rate(sampled(truth, pairs, rng, luck)).intervals for _ in range(trials)])
    assert 0.93 <= ((intervals[..., 0] <= elo) & (elo <= intervals[..., 1])).mean() <= 0.97


def test_rock_paper_scissors_has_even_ratings_and_a_named_cycle():
    table = exact(with_wins(3, {(0, 1): 0.9, (1, 2): 0.9, (2, 0): 0.9}))
    assert rate(table).elo == pytest.approx([0, 0, 0], abs=1e-3)
    assert find_cycles(table) == [(2, 0, 1)]


def test_a_cycle_needs_every_win_to_be_clear():
    scores = with_wins(3, {(0, 1): 0.9, (1, 2): 0.9, (2, 0): 0.54})
    assert find_cycles(exact(scores, 100)) == []
    assert find_cycles(exact(scores, 10_000)) == [(2, 0, 1)]


def test_a_ring_of_five_is_found_once():
    scores = with_wins(6, {(n, (n + 1) % 5): 0.8 for n in range(5)} | {(5, 0): 0.9})
    assert find_cycles(exact(scores)) == [(4, 0, 1, 2, 3)]


def test_the_clearest_cycles_come_first():
    wins = {(0, 1): 0.99, (1, 2): 0.99, (2, 0): 0.7, (3, 4): 0.8, (4, 5): 0.8, (5, 3): 0.8}
    assert find_cycles(exact(with_wins(6, wins))) == [(5, 3, 4), (2, 0, 1)]
    assert len(find_cycles(exact(tangled(50, 5)))) == MAX_CYCLES


def test_luck_makes_no_cycles_among_many_equals():
    rng = np.random.default_rng(6)
    assert not any(find_cycles(sampled(np.full((100, 100), 0.5), 20, rng)) for _ in range(5))
