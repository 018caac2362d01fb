from dataclasses import replace

import numpy as np
import pytest
from pushoff_reference import SHORT, play, policy_of, random_network

import evo
from evo.engine.arena import Arena
from evo.engine.duel import Duel
from evo.jit import compiling
from evo.nets.network import cascade, layered
from evo.players.bots import built_in_bots
from evo.players.handicap import Handicapped
from sims import draws
from sims.errors import UserError
from sims.float32 import records
from sims.games.pushoff import GAME

BOTS = built_in_bots(GAME)
LAYERED, CASCADE, NOISY = (
    random_network(topology, seed)
    for seed, topology in enumerate((layered(13, [16], 4), cascade(13, 5, 4), layered(14, [6], 4)))
)


def bits(state):
    return records.to_words(state).tolist()


@pytest.mark.parametrize("networks", [(LAYERED, CASCADE), (NOISY, NOISY)])
def test_arena_duel_and_plain_python_play_the_same_matches(networks):
    seeds = [0, 7, 2**31 - 1]
    with Arena(SHORT, 1) as arena:
        results = arena.play(networks[:1], networks[1:], np.array(seeds))
    for pair, seed in enumerate(seeds):
        for seat, seated in enumerate((networks, networks[::-1])):
            trace, score = play(SHORT, [policy_of(network) for network in seated], seed)
            duel = Duel(SHORT, *seated, seed).trace()
            assert [(bits(m.state), m.buttons) for m in duel] == [(bits(state), pressed) for state, pressed in trace]
            assert results.scores[0, 0, pair, seat] == abs(seat - score)
            assert results.steps[0, 0, pair, seat] == len(trace)
    assert arena.steps == results.steps.sum()


def test_a_match_is_the_same_in_any_batch_on_any_number_of_workers():
    players = [LAYERED, NOISY, Handicapped(CASCADE, 3, 0.1)]
    opponents, seeds = [CASCADE, BOTS["random"], BOTS["center"]], np.arange(3 * 150).reshape(3, 150)
    with Arena(GAME, 1) as arena:
        whole = arena.play(players, opponents, seeds)
        assert set(whole.scores.flat) == {0, 0.5, 1}
        for player, opponent, pairs in ((0, 0, 1), (1, 1, 31), (2, 2, 33), (2, 1, 65)):
            part = arena.play([players[player]], [opponents[opponent]], seeds[opponent, -pairs:])
            for mine, all_ in zip(part, whole, strict=True):
                assert np.array_equal(mine[0, 0], all_[player, opponent, -pairs:])
    for workers in (2, 5):
        with Arena(GAME, workers) as arena:
            assert all(map(np.array_equal, arena.play(players, opponents, seeds), whole))


def test_a_player_scores_exactly_half_against_itself():
    with Arena(GAME, 1) as arena:
        assert (arena.play([NOISY], [NOISY], np.arange(100)).pair_scores == 0.5).all()


def test_other_rule_constants_change_the_match_and_compile_nothing():
    with Arena(GAME, 1) as arena:
        usual = arena.play([LAYERED], [CASCADE], np.arange(20))
    kernels = set(compiling._compiled)
    with Arena(GAME.with_rules({"gravity": 3, "max_steps": 40}), 1) as arena:
        changed = arena.play([LAYERED], [CASCADE], np.arange(20))
    assert set(compiling._compiled) == kernels
    assert changed.steps.max() == 40 < usual.steps.max()


def test_a_network_for_another_game_is_refused():
    with Arena(GAME, 1) as arena, pytest.raises(UserError, match="5 inputs and 4 outputs cannot play pushoff"):
        arena.play([random_network(layered(5, [], 4), 0)], [LAYERED], np.arange(1))


def test_duel_is_the_match_that_evaluate_counts():
    (result,) = evo.evaluate(LAYERED, "center", matches=4, seed=5, workers=1)
    assert result.steps == sum(len(evo.duel(LAYERED, "center", seed=5, match=match).trace()) for match in range(4))


def test_a_delayed_player_acts_on_what_it_saw_that_many_steps_ago():
    policy, seen = policy_of(LAYERED), []

    def late(obs, noise):
        seen.append(obs)
        return policy(seen[max(0, len(seen) - 1 - 6)], noise)

    trace, _ = play(SHORT, [late, policy_of(CASCADE)], 11)
    assert [moment.buttons for moment in Duel(SHORT, Handicapped(LAYERED, 6), CASCADE, 11).trace()] == [
        pressed for _, pressed in trace
    ]


def test_a_lane_forgets_the_delayed_views_of_its_last_match():
    slow = Handicapped(LAYERED, delay=9)
    with Arena(SHORT, 1) as arena:
        together = arena.play([slow], [BOTS["center"]], np.arange(600)).steps[0, 0, -20:]
        assert np.array_equal(together, arena.play([slow], [BOTS["center"]], np.arange(580, 600)).steps[0, 0])


def test_mistakes_come_at_the_stated_rate_and_press_each_button_half_the_time():
    game = replace(GAME, rules=GAME.rules._replace(gravity=0.0, steer=0.0, boost=0.0, dive=0.0))
    trace = Duel(game, Handicapped(BOTS["idle"], mistakes=0.4), Handicapped(BOTS["idle"]), 1).trace()
    pressed = np.array([moment.buttons for moment in trace])
    wrong = np.array([draws.noise(1, step, 0) < 0.4 for step in range(900)])
    assert wrong.mean() == pytest.approx(0.4, abs=0.05)
    assert pressed[wrong, 0].mean(axis=0) == pytest.approx([0.5] * 4, abs=0.08)
    assert not pressed[~wrong, 0].any() and not pressed[:, 1].any()


@pytest.mark.parametrize(("bot", "weaker"), [("center", "idle"), ("center", "random"), ("tactician", "center")])
def test_the_built_in_bots_rank_as_they_should(bot, weaker):
    assert evo.evaluate(bot, weaker, workers=1)[0].score >= 0.95
