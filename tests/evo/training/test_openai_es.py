import numpy as np
import pytest
from scipy.stats import rankdata

from evo.rng import Rng
from evo.training.openai_es import OpenAIES, centred_ranks
from evo.training.pool import Pool


def test_ranks_agree_with_scipy_on_ties():
    fitness = np.array([3.0, 1.0, 3.0, 2.0, 0.0, 3.0])
    assert centred_ranks(fitness) == pytest.approx((rankdata(fitness) - 1) / 5 - 0.5)


def test_the_strategy_finds_the_top_of_a_hill():
    top, rng = np.linspace(-1, 1, 20), Rng(0)
    strategy = OpenAIES.at(np.zeros(20, np.float32))
    for _ in range(300):
        directions, samples = strategy.ask(32, 0.1, rng)
        strategy.tell(directions, -((samples - top) ** 2).sum(axis=1), 0.02)
    assert strategy.mean == pytest.approx(top, abs=0.08)


def test_a_full_pool_drops_the_most_beaten_member_and_never_a_users_opponent():
    pool = Pool(2, ["bot"])
    pool.record(pool.members, np.array([1.0]))
    for label, score in (("a", 0.2), ("b", 0.6), ("c", 0.4)):
        pool.add(label, label, score)
    assert [member.player for member in pool.members] == ["bot", "a", "c"]


def test_troublesome_members_are_drawn_most():
    pool, rng = Pool(8, []), Rng(0)
    pool.add("hard", "hard", 0.2)
    pool.add("easy", "easy", 0.9)
    drawn = [pool.draw(1, rng)[0].player for _ in range(1000)]
    assert 0.9 < drawn.count("hard") / 1000 < 0.99
