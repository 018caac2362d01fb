"""Practice starts are for learning. Whatever judges a player uses the game's real starts."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from pushoff_reference import SHORT, play, policy_of, random_network

import evo
from evo.engine.arena import Arena
from evo.nets.network import layered
from evo.rng import Rng
from evo.training.es_learner import training_starts
from sims.games.pushoff import GAME
from sims.games.pushoff.rules import half_width
from sims.match import PlainMatch

FIRST, SECOND = (random_network(layered(13, [6], 4), seed) for seed in (1, 2))


@functools.cache
def practising(game):
    return replace(game, start=game.practice)


def test_the_arena_plays_a_practice_start_as_plain_python_does():
    with Arena(SHORT, 1) as arena:
        steps = arena.play([FIRST], [SECOND], ~np.arange(6)).steps[0, 0, :, 0]
    traces = [play(practising(SHORT), [policy_of(FIRST), policy_of(SECOND)], seed)[0] for seed in range(6)]
    assert steps.tolist() == [len(trace) for trace in traces]
    assert all(trace[0][0].t > 0 for trace in traces)


def test_push_off_practises_over_the_platform_around_the_time_that_it_shrinks():
    states = [PlainMatch(practising(GAME), seed).state for seed in range(300)]
    assert 200 <= min(state.t for state in states) < 220 < 380 < max(state.t for state in states) <= 400
    assert all(abs(ball.x) <= half_width(GAME.rules, t) + 1e-5 and ball.y >= 0.5 for *two, t in states for ball in two)


@pytest.mark.parametrize(
    ("game", "share", "expected"), [(GAME, 0.25, 2), (GAME, 0, 0), (replace(GAME, practice=None), 1, 0)]
)
def test_the_setting_is_the_share_of_starts(game, share, expected):
    assert (training_starts(game, 3, 8, share, Rng(0)) < 0).sum(axis=1).tolist() == [expected] * 3


@pytest.mark.parametrize("method", ["hillclimb", "league"])
def test_the_gauntlet_plays_real_starts_and_learning_does_not(here, monkeypatch, method):
    batches, real_play = [], Arena.play

    def noting(arena, players, opponents, seeds):
        batches.append((len(players), set((seeds < 0).flat)))
        return real_play(arena, players, opponents, seeds)

    monkeypatch.setattr(Arena, "play", noting)
    run = evo.train(method=method, generations=3, workers=1)
    assert run.metrics()[-1]["gauntlet_steps"] > 0
    assert all(practice == {players > 1} for players, practice in batches)
