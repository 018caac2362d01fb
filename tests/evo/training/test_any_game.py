"""What must hold for any game: masks, turns, the size of observations, the engine, and going on from a player."""

import enum
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.engine.arena import Arena
from evo.nets.evaluator import activations
from evo.nets.network import Network, cascade
from evo.rng import Rng
from evo.training.methods.ppo.defaults import settings_for
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.normalizer import Folding, Normalization
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame

Move = enum.Enum("Move", "WAIT BLAST")
SMALL = {"ppo.matches": 32, "ppo.decisions": 8, "ppo.minibatch": 128}


@dataclass
class Height:
    value: float


@dataclass
class Press:
    down: bool


@dataclass
class Ready:
    may: tuple[bool, bool]


def leader(lead):
    return FIRST_WINS if lead > 0 else SECOND_WINS if lead < 0 else DRAW


def threshold_game(low, span):
    """Press if the number is in the upper half of its range. Being always right scores 0.75 against `random`."""
    return RealTimeGame(
        name="threshold", state=tuple, observation=Height, buttons=Press, engine="python",
        start=lambda rules, seed: (random.random(), PLAYING),
        observe=lambda rules, state, seat: Height(low + span * state[0]),
        step=lambda rules, s, a, b: (s[0], leader((a.down == (s[0] > 0.5)) - (b.down == (s[0] > 0.5)))),
        outcome=lambda rules, state: state[1],
    )  # fmt: skip


def cooling_step(rules, state, *moves):
    if any(move is Move.BLAST and wait for move, wait in zip(moves, state[1:], strict=True)):
        raise ValueError("a forbidden blast")
    return state[0] + 1, *(
        5 if move is Move.BLAST else max(0, wait - 1) for move, wait in zip(moves, state[1:], strict=True)
    )


COOLING = RealTimeGame(
    name="cooling", state=tuple, observation=Ready, buttons=Move, legal="may", step=cooling_step, engine="python",
    start=lambda rules, seed: (0, 0, 0), observe=lambda rules, state, seat: Ready((True, state[1 + seat] == 0)),
    outcome=lambda rules, state: PLAYING if state[0] < 40 else leader(state[1] - state[2]),
)  # fmt: skip


@pytest.mark.parametrize("timing", [{"ppo.repeat": 4}, {"network.hold": 3, "network.delay": 2}])
def test_a_held_action_that_has_become_forbidden_never_reaches_the_game(here, timing):
    assert evo.train(game=COOLING, method="ppo", settings=SMALL | timing, generations=2, workers=1).steps > 4000


@pytest.mark.parametrize(("method", "generations"), [("ppo", 12), ("hillclimb", 21), ("league", 41), ("neat", 6)])
def test_every_method_learns_from_numbers_between_100_000_and_100_001(here, method, generations):
    game = threshold_game(100_000, 1)
    settings = {"ppo": SMALL, "neat": {"neat.pop_size": 40, "neat.pairs": 8}}.get(method, {f"{method}.pairs": 4})
    run = evo.train(game=game, method=method, seed=1, settings=settings, generations=generations, workers=1)
    assert evo.evaluate(run, "random", game=game, matches=600, workers=1)[0].score > 0.66


def test_a_folded_network_answers_raw_inputs_as_the_plain_one_answers_normalised_ones():
    rng, topology = Rng(2), cascade(4, 3, 2, "relu", "identity")  # Its last input stands for the memory.
    normalization = Normalization(np.array([500, 0, -3], np.float32), np.array([0.01, 1, 8], np.float32))
    folding, parameters, fed = Folding(topology, normalization), rng.normal(topology.size), rng.normal(20, 4)
    raw = np.column_stack([normalization.undone(fed[:, :3]), fed[:, 3]]).astype(np.float32)
    folded, plain = Network(topology, folding.folded(parameters)), Network(topology, parameters)
    assert activations(folded, raw)[:, 4:] == pytest.approx(activations(plain, fed)[:, 4:], abs=1e-3)
    assert folding.unfolded(folded.parameters) == pytest.approx(parameters, abs=1e-4)


def test_a_run_from_a_saved_player_has_its_weights_value_normalisation_and_schedule(here):
    game = threshold_game(200, 800)
    first = evo.train(game=game, method="ppo", settings=SMALL, generations=5, workers=1)
    evo.save(first, "first.safetensors", game=game)
    second = evo.train(game=game, method="ppo", settings=SMALL, start="first.safetensors", generations=1, workers=1)
    before, after = (evo.load(player, game=game) for player in (first, f"{second.path}@0"))
    assert after.player.parameters == pytest.approx(before.player.parameters, abs=1e-5)
    assert np.abs(before.learner["value"]).max() > 0 and before.learner["updates"] > 0
    for name in ("value", "statistics", "updates"):
        assert after.learner[name] == pytest.approx(before.learner[name], abs=1e-6)


def test_a_run_from_an_untrained_version_learns_as_a_new_one_does(here):
    common = {"game": threshold_game(200, 800), "settings": SMALL, "workers": 1}
    first = evo.train(generations=1, **common)
    second = evo.train(start=f"{first.path}@0", generations=1, **common)
    assert second.metrics()[0]["entropy"] == pytest.approx(first.metrics()[0]["entropy"], abs=0.02)


def test_a_network_with_no_learner_state_gets_normalised_inputs_and_plays_as_it_did():
    game, rng, heights = threshold_game(200, 800), Rng(1), np.linspace(200, 1000, 9, dtype=np.float32)[:, None]
    policy = ActorCritic(game, (8,))
    start = policy.network(policy.random_parameters(rng), Normalization(np.float32([400]), np.float32([0.02])))
    with Arena(game, workers=1) as arena:
        learner = Learner(arena, policy, settings_for(game).model_copy(update={"matches": 16}))
        learner.start_from(start, rng)
        learner.learn([None], 1, rng, pace=0)
    assert [learner.normalization.mean[0], 1 / learner.normalization.scale[0]] == pytest.approx([600, 231], rel=0.1)
    assert activations(learner.network(), heights) == pytest.approx(activations(start, heights), abs=1e-3)


def test_ppo_learns_a_board_game_from_its_own_turns_alone(here):
    run = evo.train(game="tictactoe", method="ppo", seed=1, steps=3e5, workers=1)
    (result,) = evo.evaluate(run, "random", matches=400, workers=1)
    rows = run.metrics()
    played = rows[-1]["steps"] - rows[-1]["gauntlet_steps"]
    assert result.score > 0.8 and 0.85 * played < sum(row["samples"] for row in rows) < played


@pytest.mark.compiled
def test_training_against_a_bot_with_memory_gives_one_digest_on_every_engine_and_after_a_resume(here):
    Path("bot.py").write_text(
        "import random\ndef act(obs, memory):\n    memory[0] += random.random()\n    return (memory[0] % 2 - 1, 0.0)\n"
    )
    game, settings = Path(__file__).parents[3] / "examples" / "hockey.py", SMALL | {"ppo.updates": 1, "ppo.pairs": 1}
    common = {"game": game, "opponents": "bot.py", "workers": 1}
    in_python = evo.train(settings=settings, generations=2, engine="python", **common)
    assert (
        evo.resume(evo.train(settings=settings, generations=1, **common), generations=2, **common).digest
        == in_python.digest
    )
