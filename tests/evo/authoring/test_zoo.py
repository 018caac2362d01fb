"""`sims.zoo`, with `evo.policy` as its opponents."""

import random
import sys

import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as conformance

import evo
from sims import zoo
from sims.catalog import built_in_games, load_game
from sims.errors import UserError
from sims.game import DRAW, FIRST_WINS, SECOND_WINS, RealTimeGame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # PettingZoo's advice on spaces


@pytest.mark.parametrize("game", built_in_games())
def test_every_game_passes_pettingzoos_tests(game):
    real_time = isinstance(load_game(game), RealTimeGame)
    rules = {"max_steps": 15} if real_time else {"opening": 1}
    conformance.api_test(zoo.env(game, rules=rules), num_cycles=50)
    conformance.seed_test(lambda: zoo.env(game, rules=rules), num_cycles=50)
    if real_time:
        conformance.parallel_api_test(zoo.parallel_env(game, rules=rules), num_cycles=50)
        conformance.parallel_seed_test(lambda: zoo.parallel_env(game, rules=rules), num_cycles=50)


@pytest.mark.parametrize(("game", "opponent"), [("pushoff", "random:delay=2"), ("tictactoe", "random")])
def test_gymnasiums_checker(game, opponent):
    check_env(zoo.gym_env(opponent=evo.policy(opponent, game=game), render_mode="ansi"))


@pytest.mark.parametrize("seat", [0, 1])
def test_a_match_is_the_one_that_the_arena_plays(seat):
    opponent = "random:delay=3,mistakes=0.1"
    duel = evo.duel("center", opponent, match=seat)
    moments = duel.trace()
    env = zoo.gym_env("pushoff", evo.policy(opponent), seat=seat)
    env.reset(seed=1)
    env.step([0, 0, 0, 0])  # The opponent must forget this match.
    seen, _ = env.reset(seed=duel.seed)
    for moment in moments:
        assert tuple(seen) == moment.seen[seat]
        seen, reward, over, _, _ = env.step([seen[0] > 0, seen[0] < 0, 0, 0])
    assert over and reward == {FIRST_WINS: 1, SECOND_WINS: -1, DRAW: 0}[duel.outcome] * (1 - 2 * seat)


@pytest.mark.parametrize(("moves", "rewards"), [([3, 0, 3, 0, 3, 0, 3], (1, -1)), ([0] * 7, (-1, 1))])
def test_four_in_a_row_wins_and_an_illegal_move_loses(moves, rewards):
    env = zoo.env("connect4")
    env.reset(seed=5)
    for ply, move in enumerate(moves):
        seen = env.last()[0]
        assert env.agent_selection == f"player_{ply % 2}" and seen["observation"][:84].sum() == ply
        assert seen["action_mask"][move] == (moves[:ply].count(move) < 6)
        env.step(move)
    assert tuple(env.rewards.values()) == rewards and all(env.terminations.values())


def test_a_bot_that_draws_at_random_leaves_the_callers_generator_alone():
    def coin(obs):
        return random.random() < 0.5, False, False, False

    policy, before = evo.policy(coin), random.getstate()
    duel = evo.duel(coin, "idle")
    policy.reset(duel.seed)
    assert all(policy(moment.seen[0]) == moment.buttons[0] for moment in duel.trace())
    assert random.getstate() == before


def test_mistakes_are_explained(monkeypatch):
    with pytest.raises(UserError, match=r"sims\.zoo\.env"):
        zoo.parallel_env("connect4")
    with pytest.raises(UserError, match=r"evo\.policy"):
        zoo.gym_env("pushoff", "center")
    with pytest.raises(UserError, match="plays pushoff, not volley"):
        zoo.gym_env("volley", evo.policy("random"))
    env = zoo.parallel_env()
    with pytest.raises(UserError, match="reset"):
        env.step({})
    env.reset()
    with pytest.raises(UserError, match="left, right, boost, dive"):
        env.step({"player_0": 1, "player_1": 2})
    monkeypatch.setitem(sys.modules, "sims.zoo.petting", None)
    with pytest.raises(UserError, match=r"\[zoo\]"):
        zoo.env()
