"""A public object that is copied, pickled, shared or sent to a new process goes on as the original does."""

import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import evo
import sims
from sims import zoo
from sims.catalog import built_in_games

HOCKEY = Path(__file__).parents[2] / "examples" / "hockey.py"
WAYS = {"deepcopy": copy.deepcopy, "pickle": lambda thing: pickle.loads(pickle.dumps(thing))}
MOODY = """import random
def act(obs, memory):
    memory[0] += random.random()
    return memory[0] % 2 - 1, obs.puck_dy
"""
CASES = [("pushoff", "champion:delay=3"), ("pushoff", "random"), (HOCKEY, "keeper:hold=3"), (HOCKEY, "moody.py")]


@pytest.fixture(params=WAYS)
def copied(request, here):
    Path("moody.py").write_text(MOODY)
    return WAYS[request.param]


def walk(env, steps):
    return [env.step(np.zeros(env.action_space.shape))[0].tolist() for _ in range(steps)]


def under_way(game, player):
    env = zoo.gym_env(game, evo.policy(player, game=game), seat=0)
    env.reset(seed=1)
    walk(env, 5)
    return env


@pytest.mark.parametrize(("game", "player"), CASES)
def test_an_environment_in_mid_match(copied, game, player):
    env = under_way(game, player)
    twin = copied(env)
    assert walk(env, 20) == walk(twin, 20)
    assert env.reset()[0].tolist() == twin.reset()[0].tolist()


@pytest.mark.parametrize(("game", "player"), CASES)
def test_a_duel_in_mid_match(copied, game, player):
    duel = evo.duel(player, "random", game=game)
    duel.step(), duel.step(second=[1] * len(duel.game.controls[1])), duel.step()
    for twin in (copied(duel), copy.copy(duel)):
        assert (twin.steps, twin.state) == (3, duel.state)
    twin = copied(duel)
    assert [duel.step() for _ in range(9)] == [twin.step() for _ in range(9)]


@pytest.mark.parametrize("game", ["pushoff", HOCKEY])
def test_a_plain_match_and_pettingzoos_environments(copied, game):
    match = sims.PlainMatch(sims.load_game(game), 3)
    controls, before = [1] * len(match.game.controls[0]), copy.deepcopy(match.state)
    for twin in (copied(match), copy.copy(match)):
        twin.step(controls, controls)
        assert twin.state != match.state == before
    match.step(controls, controls)
    assert match.state == twin.state
    env = zoo.env(game)
    env.reset(seed=2)
    env.step(controls)
    seen = [(each.step(controls), each.last()[0].tolist()) for each in (copied(env), env)]
    assert seen[0] == seen[1]


@pytest.mark.parametrize("name", [*built_in_games(), HOCKEY])
def test_a_game_keeps_its_rules(copied, name):
    game = sims.load_game(name)
    game = game.with_rules({rule: 1 for rule in ("kick", "opening") if rule in game.rule_values})
    twin = copied(game)
    assert (twin.rules, twin.start, twin.source_hash) == (game.rules, game.start, game.source_hash)


def test_players_runs_and_results(copied):
    run = evo.info(Path(__file__).parents[1] / "data" / "format1" / "league")
    assert copied(run).digest == run.digest
    for player in (run, evo.load("center:delay=2"), evo.load("champion")):
        ours, theirs = (evo.evaluate(each, "random", matches=4, workers=1)[0] for each in (player, copied(player)))
        assert ours.steps == theirs.steps == copied(ours).steps


def test_one_policy_in_two_environments():
    def walks(policies):
        envs = [zoo.gym_env(opponent=policy, seat=0) for policy in policies]
        [env.reset(seed=seed) for seed, env in enumerate(envs)]
        return [walk(env, 1) for _ in range(30) for env in envs]

    assert walks([evo.policy("center:delay=6")] * 2) == walks([evo.policy("center:delay=6") for _ in range(2)])


def test_a_new_process_that_lacks_the_files(here):
    Path("moody.py").write_text(MOODY)
    Path("game.py").write_text(HOCKEY.read_text())
    envs = [under_way("pushoff", "champion:delay=3"), under_way("game.py", "moody.py")]
    Path("moody.py").unlink(), Path("game.py").unlink()
    script = (
        "import pickle, sys, numpy\nfor env in pickle.load(sys.stdin.buffer):\n"
        "    print([env.step(numpy.zeros(env.action_space.shape))[0].tolist() for _ in range(9)])"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(evo.__file__).parents[1])}
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(envs), env=environment)
    assert printed.decode().splitlines() == [str(walk(env, 9)) for env in envs]
