"""`sims.zoo`, with `evo.policy` as its opponents."""

import random
import sys
from dataclasses import replace

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from mixed_controls import MIRRORED, TWO_SEATS, Move, Pad, network_for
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


@pytest.mark.parametrize("game", [MIRRORED, TWO_SEATS])
def test_axes_choices_and_different_seats_pass_the_libraries_checks(game):
    conformance.parallel_api_test(zoo.parallel_env(game), num_cycles=45)
    conformance.parallel_seed_test(lambda: zoo.parallel_env(game), num_cycles=45)
    check_env(zoo.gym_env(opponent=evo.policy("random", game=game), seat=1))


def test_the_spaces_of_each_seat():
    env = zoo.parallel_env(TWO_SEATS)
    assert [env.observation_space(agent).shape for agent in env.possible_agents] == [(5,), (10,)]
    assert env.action_space("player_1") == spaces.Discrete(3)
    axis, button = spaces.Box(-1, 1, (1,)), spaces.Discrete(2)
    assert list(env.action_space("player_0").items()) == list(
        zip(Pad._fields, (button, axis, spaces.Discrete(3), button, axis), strict=True)
    )
    with pytest.raises(UserError, match="seat=0 or seat=1"):
        zoo.gym_env(opponent=evo.policy("random", game=TWO_SEATS))


@pytest.mark.parametrize("seat", [0, 1])
def test_a_match_with_every_kind_of_control_is_the_arenas(seat):
    network = network_for(TWO_SEATS, memory=2, draws=True, delay=2)
    duel = evo.duel(network, network, game=TWO_SEATS)
    env = zoo.gym_env(opponent=evo.policy(network, game=TWO_SEATS), seat=seat)
    env.reset(seed=np.int32(duel.seed))
    for moment in duel.trace():
        numbers = TWO_SEATS.controls[seat].numbers(moment.buttons[seat])
        pad = dict(zip(Pad._fields, np.array(numbers)[:, None], strict=False))
        seen, _, over, _, _ = env.step(list(Move).index(moment.buttons[1]) if seat else pad)
    assert over and seen.tolist() == list(map(np.float32, TWO_SEATS.observations[seat].flatten(duel.observe(seat))))


def test_a_reward_that_is_not_finite_is_named():
    env = zoo.gym_env(replace(MIRRORED, reward=lambda rules, world, seat: np.nan), lambda obs: [0] * 5, seat=0)
    env.reset(seed=4)
    with pytest.raises(UserError, match=r"seed 4, .*`reward` a value that is not finite"):
        for _ in range(40):
            env.step([0] * 5)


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
    with pytest.raises(UserError, match="from 0 up, not -1"):
        env.reset(seed=-1)
    env.reset()
    with pytest.raises(UserError, match="left, right, boost, dive"):
        env.step({"player_0": 1, "player_1": 2})
    monkeypatch.setitem(sys.modules, "sims.zoo.petting", None)
    with pytest.raises(UserError, match=r"\[zoo\]"):
        zoo.env()
