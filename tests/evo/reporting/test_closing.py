"""What `train` says at its end."""

import re
import time
from pathlib import Path

import pytest
from race import RACE

import evo
from evo.reporting.closing import close
from evo.training.budget import Stopwatch

ENVIRONMENT = """
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from sims.outside import from_pettingzoo

class Env(ParallelEnv):
    possible_agents = ["a", "b"]
    def observation_space(self, agent): return spaces.Box(0, 1, (1,))
    def action_space(self, agent): return spaces.Discrete(2)
    def each(self, value): return dict.fromkeys(self.possible_agents, value)
    def reset(self, seed=None, options=None):
        self.agents = ["a", "b"]
        return self.each(np.zeros(1, "f")), self.each({})
    def step(self, actions):
        reward = PAY * float(sum(actions.values()))
        return self.each(np.zeros(1, "f")), self.each(reward), self.each(False), self.each(True), self.each({})

GAME = from_pettingzoo(Env, name="env")
"""


def trained(text, generations=1):
    Path("game.py").write_text(text)
    settings = {"hillclimb.mutants": 4, "hillclimb.pairs": 4}
    return evo.train(game="game.py", method="hillclimb", settings=settings, generations=generations, workers=1)


@pytest.mark.parametrize(("pay", "cause"), [(0, "truncates"), (1, "cooperative")])
def test_an_environment_that_names_no_winner_is_not_told_to_train_further(here, pay, cause):
    closing = close(trained(ENVIRONMENT.replace("PAY", str(pay))), 0, 1, None)
    assert cause in closing.remarks[0] and "Train it further" not in closing.commands


def test_a_seat_that_always_loses_is_named(here):
    text = re.sub(r"FIRST_WINS if .*", "FIRST_WINS", RACE)
    assert any("weak in the second seat" in remark for remark in close(trained(text), 0, 1, None).remarks)


def test_training_pays_while_the_champion_beats_the_version_from_halfway(here):
    Path("game.py").write_text(RACE)
    arguments = {"game": "game.py", "workers": 1}
    run = evo.train(method="hillclimb", generations=500, callback=lambda now: now.promoted, **arguments)
    assert "More training still pays" in close(run, 0, 1, None).remarks[-1]
    stuck = trained(re.sub(r"FIRST_WINS if .*", "DRAW", RACE), generations=6)
    assert "found no better player" in close(stuck, 0, 1, None).remarks[-1]


def test_a_slow_game_gets_fewer_matches(here, monkeypatch):
    run = trained(RACE)
    assert {r.wins + r.draws + r.losses for r in close(run, 1000, 1, None).results} == {1000}
    ticks = iter(range(10**6))
    monkeypatch.setattr(Stopwatch, "seconds", property(lambda _: next(ticks) * 0.4))
    assert {r.wins + r.draws + r.losses for r in close(run, 0, 1, None).results} == {2}


def test_the_stopwatch_leaves_out_compiling(monkeypatch):
    from numba.core.compiler_lock import global_compiler_lock

    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    with Stopwatch() as clock:
        with global_compiler_lock, global_compiler_lock:
            now[0] += 30
        now[0] += 2
    assert clock.seconds == 2
