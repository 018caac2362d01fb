import collections
import enum
import json
import os
import platform
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from small_runs import small

import evo
from evo.nets.evaluator import activations
from evo.nets.features import NO_FEATURES
from evo.rng import Rng
from evo.store.players import player_from_tree
from evo.training import normalizer
from evo.training.methods.ppo.defaults import settings_for
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.sparring import random_network
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame
from sims.catalog import load_game
from sims.games.pushoff import GAME

# Pin it anew only when `ppo`, the gauntlet or push-off is changed on purpose.
GOLDEN_DIGEST = "9ddc0831febd6f9577094888052525107c16395e5a9d3ec06f0e05d33f2b6703"
GOLDEN_RUN = ["train", "--method", "ppo", "--seed", "1", "--generations", "3", "--json", "--set", "ppo.updates=3"]
GOLDEN_RUN += ["--set", "ppo.temperature=1"]
Hand = enum.Enum("Hand", "ROCK PAPER SCISSORS")


def test_the_golden_digest_with_any_workers(cli):
    assert {cli.json(*GOLDEN_RUN, "--workers", count)["digest"] for count in (1, 3)} == {GOLDEN_DIGEST}


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="these are x86 instruction sets")
def test_the_golden_digest_without_avx_and_without_fused_multiply_add(here):
    target = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "", "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4"}
    run = subprocess.run([sys.executable, "-m", "evo", *GOLDEN_RUN], env=os.environ | target, capture_output=True)
    assert json.loads(run.stdout)["digest"] == GOLDEN_DIGEST


def test_self_play_learns_to_beat_a_bot_that_it_never_met(here):
    run = evo.train(method="ppo", seed=2, steps=2e6, workers=1)
    before, after = (evo.evaluate(f"{run.path}@{n}", "center", matches=200)[0] for n in (0, -1))
    assert before.score < 0.1 and after.score > 0.7 and not after.seen


def one_step_game(observation, buttons, see, winner, steps=1, **more):
    """The state is a number from the seed, the steps played, and the outcome."""

    def step(rules, state, first, second):
        return state[0], state[1] + 1, winner(state[0], first, second) if state[1] + 1 == steps else PLAYING

    return RealTimeGame(
        name="small", state=tuple, observation=observation, buttons=buttons, step=step,
        start=lambda rules, seed: (random.random(), 0, PLAYING), observe=lambda rules, state, seat: see(state, seat),
        outcome=lambda rules, state: state[2], **more,
    )  # fmt: skip


def leader(lead):
    return FIRST_WINS if lead > 0 else SECOND_WINS if lead < 0 else DRAW


@dataclass
class Number:
    value: float


@dataclass
class Press:
    down: bool


def trained(game, generations, **settings):
    return evo.train(game=game, method="ppo", seed=1, generations=generations, workers=1, settings=settings)


def test_it_mixes_its_actions_as_the_equilibrium_of_a_lopsided_rock_paper_scissors_does(here):
    gains = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])  # Rock and scissors a quarter each, and paper a half.

    def lead(first, second):
        return gains[first.value - 1, second.value - 1]

    def winner(draw, first, second):
        return leader(lead(first, second)) if abs(lead(first, second)) > 2 * draw else DRAW

    game = one_step_game(Number, Hand, lambda state, seat: Number(1), winner)
    run = trained(game, 30, **{"ppo.decisions": 8})
    assert run.method == "ppo"
    policy = evo.policy(run, game=game)
    hands = [policy([1.0])[0].value - 1 for _ in range(3000)]
    assert np.bincount(hands) / len(hands) == pytest.approx([0.25, 0.5, 0.25], abs=0.06)


def test_an_axis_learns_to_follow_an_observation_far_from_unit_scale(here):
    def winner(draw, first, second):
        return leader(abs(second.value - (draw - 0.5)) - abs(first.value - (draw - 0.5)))

    game = one_step_game(Number, Number, lambda state, seat: Number(5000 + 800 * state[0]), winner)
    policy = evo.policy(f"{trained(game, 12, **{'ppo.decisions': 8}).path}:temperature=0", game=game)
    assert [policy([5000 + 800 * draw])[0] for draw in (0.1, 0.5, 0.9)] == pytest.approx([-0.4, 0, 0.4], abs=0.1)


def test_two_different_seats_each_learn_their_own_part(here):
    def winner(draw, first, second):
        return leader(int(first.down == (draw > 0.5)) - int(second is (Hand.ROCK if draw > 0.5 else Hand.PAPER)))

    game = one_step_game(
        (Number, Press), (Press, Hand), lambda s, seat: Press(s[0] > 0.5) if seat else Number(s[0]), winner
    )
    run = trained(game, 8, **{"ppo.decisions": 8})
    (result,) = evo.evaluate(f"{run.path}:temperature=0", "random", game=game, matches=600, workers=1)
    assert result.seat_scores == pytest.approx((5 / 6, 3 / 4), abs=0.06)  # Those of a player that is always right.


@pytest.mark.parametrize(("memory", "score"), [(0, 0.5), (4, 0.75)])
def test_a_cue_is_remembered_for_twenty_steps_only_with_memory(here, memory, score):
    def winner(draw, first, second):
        return leader((first.down == (draw > 0.5)) - (second.down == (draw > 0.5)))

    def see(state, seat):
        return Number(0 if state[1] else 1 if state[0] > 0.5 else -1)

    game = one_step_game(Number, Press, see, winner, steps=21)
    run = trained(game, 12 if memory else 2, **{"network.memory": memory})
    (result,) = evo.evaluate(f"{run.path}:temperature=0", "random", game=game, matches=400, workers=1)
    assert result.score == pytest.approx(score, abs=0.05)


def test_a_python_game_resumes_exactly_in_the_middle_of_its_matches(here):
    def winner(draw, first, second):
        return leader(first.value - second.value + random.gauss(0, 1))

    game = one_step_game(Number, Number, lambda state, seat: Number(state[0] + state[1]), winner, steps=61)
    settings = {
        "network.memory": 2,
        "network.delay": 2,
        "ppo.matches": 48,
        "ppo.decisions": 8,
        "ppo.updates": 1,
        "ppo.pairs": 2,
    }
    straight = trained(game, 6, **settings)
    assert evo.resume(trained(game, 2, **settings), game=game, generations=6, workers=1).digest == straight.digest


@pytest.mark.parametrize("empties_queue", [False, True])
def test_states_between_decisions_go_unobserved_unless_observing_changes_them(here, empties_queue):
    calls = collections.Counter()

    def step(rules, state, first, second):
        calls["step"] += 1
        state["events"].append(first.down - second.down)
        return state | {"steps": state["steps"] + 1}

    def observe(rules, state, seat):
        calls["observe"] += seat
        events = state["events"][-8:]
        if empties_queue and seat:
            state["events"].clear()
        return Number(sum(events))

    game = RealTimeGame(
        name="events", engine="python", state=dict, observation=Number, buttons=Press, step=step, observe=observe,
        start=lambda rules, seed: {"events": [], "steps": 0},
        outcome=lambda rules, state: leader(sum(state["events"])) if state["steps"] == 90 else PLAYING,
    )  # fmt: skip
    settings = {"ppo.repeat": 4, "ppo.matches": 32, "ppo.decisions": 16, "ppo.updates": 2, "ppo.pairs": 1}
    settings["gauntlet.baselines"] = False

    def forget_the_start(now):  # Checks of the game observe every step.
        if now.generation == 3:
            calls.clear()

    straight = evo.train(game=game, seed=1, generations=6, workers=1, settings=settings, callback=forget_the_start)
    assert (calls["observe"] >= calls["step"]) if empties_queue else (calls["observe"] < calls["step"] / 2)
    assert evo.resume(trained(game, 1, **settings), game=game, generations=6, workers=1).digest == straight.digest


def test_a_game_in_which_random_play_dies_early_is_not_taken_for_a_short_one():
    tanks = settings_for(load_game(Path(__file__).parents[5] / "examples" / "tanks.py"))
    short = settings_for(one_step_game(Number, Press, lambda state, seat: Number(0), lambda *_: DRAW))
    assert (tanks.repeat, tanks.magnet) == (4, 0) and (short.repeat, short.magnet) == (1, 0.2)


def test_a_network_that_begins_a_run_keeps_its_choices_through_ppo_and_back(here):
    shipped, game = evo.load("champion").player, GAME.with_rules({})
    policy, inputs = ActorCritic.like(shipped, game), Rng(0).normal(500, 13)
    unscaled = normalizer.normalization(normalizer.no_statistics(game.inputs), game)
    same = policy.network(policy.parameters_of(shipped, Rng(0)), unscaled)
    theirs, ours = (activations(one, inputs)[:, list(one.topology.outputs)] > 0.5 for one in (shipped, same))
    assert 0.2 < theirs.mean() < 0.8 and np.array_equal(theirs, ours)
    first = evo.train(generations=1, start="champion", **small("ppo"))
    back = evo.train(generations=1, start=first, **small("league"))
    assert evo.load(f"{back.path}@0").identity == evo.load(first).identity


def test_the_saved_player_is_colder_than_the_learner_which_gets_its_noise_back(here):
    alone = small("ppo", config={"ppo": {"pool_share": 0, "attacker_share": 0}}, generations=1)
    warm, cold = (
        evo.train(**alone | {"settings": alone["settings"] | {"ppo.temperature": each}}) for each in (1, 0.25)
    )
    assert warm.metrics()[0]["entropy"] == cold.metrics()[0]["entropy"]
    results = (
        evo.evaluate(player, "center", matches=50)[0]
        for player in (f"{warm.path}@0:temperature=0.25", f"{cold.path}@0")
    )
    assert len({(result.wins, result.steps) for result in results}) == 1
    warm, cold, game = evo.load(f"{warm.path}@0").player, evo.load(f"{cold.path}@0").player, GAME.with_rules({})
    policy = ActorCritic.like(cold, game)
    assert np.array_equal(policy.parameters_of(cold, Rng(0), 0.25), policy.parameters_of(warm, Rng(0)))


def test_attackers_begin_in_turn_from_the_pool_random_weights_and_the_learner_also_after_a_resume(here):
    starts = {"attacker_starts": "[veteran, random, learner]", "attacker_share": 0.9}
    arguments = small("ppo", config={"network": {"hidden": [8]}, "ppo": starts}, opponents="champion")
    straight = evo.train(generations=3, **arguments)
    attackers = [player_from_tree(each["player"]) for each in straight.state["method"]["pool"] if "player" in each]
    assert [sum(ActorCritic.like(one, GAME).hidden) for one in attackers] == [32, 64 + 64, 8]
    assert evo.resume(evo.train(generations=1, **arguments), generations=3, workers=1).digest == straight.digest


def test_some_random_networks_keep_an_axis_still_and_some_push_it():
    game, rng = one_step_game(Number, Number, lambda state, seat: Number(0), lambda *_: DRAW), Rng(0)
    networks = (random_network(game, NO_FEATURES, normalizer.no_normalization(1), rng) for _ in range(400))
    pushes = np.array([abs(activations(one, np.ones((1, 1), np.float32))[0, -1]) for one in networks])
    assert (pushes < 0.01).mean() > 0.15 and (pushes > 0.5).mean() > 0.15


def test_it_trains_and_is_saved_with_its_delay_and_hold(here):
    run = evo.train(generations=1, **small("ppo", config={"network": {"delay": 3, "hold": 4}}))
    moments = evo.duel(run, "idle").trace()
    assert all(moment.buttons[0] == moments[step // 4 * 4].buttons[0] for step, moment in enumerate(moments))
    assert len({moment.buttons[0] for moment in moments}) > 1
    assert moments[20].seen[0].x == moments[17].state.first.x


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set", "ppo.matches=20"], "ppo.matches"),
        (["--set", "ppo.entropy=-1"], "ppo.entropy"),
        (["--set", "ppo.attacker_starts=[bot]"], "ppo.attacker_starts"),
        (["--set", "network.activation=tanh"], "network.activation"),
        (["--set", "network.layout=cascade"], "network.layout"),
        (["--set", "ppo.matches=65536", "--set", "ppo.decisions=1024"], "ppo.decisions"),
        (["--from", "classic"], "layered"),
    ],
)
def test_bad_settings_are_refused_by_name(cli, flags, cause):
    assert cause in cli.refuses("train", "--method", "ppo", *flags)


def test_a_loss_that_is_not_finite_stops_the_run_and_the_last_save_stands(here):
    size, more = [1.0], {"scale": {"value": 1.0}, "engine": "python"}
    game = one_step_game(Number, Press, lambda state, seat: Number(size[0]), lambda *_: DRAW, **more)
    run = trained(game, 1, **{"ppo.decisions": 4})
    size[0] = 1e30
    with pytest.raises(evo.UserError, match="is not finite"):
        evo.resume(run, game=game, generations=3, workers=1)
    assert evo.info(run).digest == run.digest


def test_tensorboard_gets_the_metrics_and_leaves_the_digest_alone(here):
    from tensorboardX.proto.event_pb2 import Event

    run = evo.train(generations=3, tensorboard=True, **small("ppo"))
    assert run.digest == evo.train(generations=3, **small("ppo")).digest
    data, events = next((run.path / "tensorboard").iterdir()).read_bytes(), []
    while data:  # A record is its length, a checksum, itself and a checksum.
        length = int.from_bytes(data[:8], "little")
        events.append(Event.FromString(data[12 : 12 + length]))
        data = data[16 + length :]
    entropy = {
        event.step: value.simple_value for event in events for value in event.summary.value if value.tag == "entropy"
    }
    assert entropy == pytest.approx({row["steps"]: row["entropy"] for row in run.metrics()})


@pytest.mark.parametrize(("jumps", "repeat"), [(0, 4), (100, 1)])
def test_in_a_match_of_sixty_steps_actions_are_repeated_unless_observations_jump(jumps, repeat):
    def see(state, seat):
        return Number(state[1] + jumps * (state[1] % 2))

    assert settings_for(one_step_game(Number, Press, see, lambda *_: DRAW, steps=60)).repeat == repeat
