"""ppo on games of turns: mixed strategies, and tied weights on a symmetric board."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.nets.evaluator import activations
from evo.nets.mlp import Mlp
from evo.search.symmetry import as_played
from evo.training.equivariance import Ties
from sims import BoardMatch, load_game

TICTACTOE = load_game("tictactoe")
POKER = Path(__file__).parents[5] / "examples" / "poker.py"
SMALL = {"ppo.matches": 32, "ppo.minibatch": 256, "network.hidden": [20, 8]}  # 20 neurons fill no whole 8 blocks.


def asymmetry(run):
    """Return by how much the network's outputs for a view of some positions miss the view of its outputs."""
    network = run.version().player
    seen = np.array([BoardMatch.after(TICTACTOE, line).observe() for line in ("1", "12", "269", "5183")], np.float32)

    def outputs(inputs):
        return activations(network, inputs)[:, network.topology.outputs]

    misses = [outputs(seen[:, features]) - outputs(seen)[:, moves] for features, moves in TICTACTOE.symmetries]
    return np.abs(misses).max() / outputs(seen).std()


def test_a_turn_and_a_reflection_teach_all_eight_views_also_after_a_resume_or_from_a_player(here):
    common = {"game": replace(TICTACTOE, symmetries=TICTACTOE.symmetries[:4:3]), "workers": 1}
    whole, half = (evo.train(settings=SMALL, generations=count, **common) for count in (4, 2))
    assert evo.resume(half, generations=4, **common).digest == whole.digest
    later = evo.train(start=whole, settings=SMALL, generations=2, **common)
    assert min(whole.versions, later.versions) > 1 and max(asymmetry(whole), asymmetry(later)) < 1e-3
    assert as_played(tied := later.version().player, TICTACTOE) is tied


def test_a_player_that_is_not_symmetric_is_not_forced_to_be(here):
    first = evo.train(game=TICTACTOE, method="hillclimb", generations=1, workers=1)
    run = evo.train(start=first, method="ppo", settings={"ppo.matches": 32}, generations=4, workers=1)
    assert run.versions > 1 and asymmetry(run) > 0.1
    assert as_played(untied := run.version().player, TICTACTOE) is not untied


def test_a_tied_gradient_is_that_of_the_sample_seen_from_every_side():
    mlp, rng = Mlp((18, 10)), np.random.default_rng(0)
    inputs, errors = rng.normal(size=18), rng.normal(size=10)

    def gradient(features, moves):
        flat = np.zeros(mlp.size, np.float32)
        mlp.layers(flat)[0][:] = np.outer([*inputs[list(features)], 1], errors[[*moves, 9]])
        return flat

    views = [gradient(*view) for view in [(range(18), range(9)), *TICTACTOE.symmetries]]
    assert Ties(TICTACTOE, mlp, mlp.size).gradient(views[0][None])[0] == pytest.approx(np.mean(views, 0), abs=1e-5)


@pytest.mark.compiled
def test_in_kuhn_poker_it_meets_a_bet_as_the_equilibrium_does(here):
    """A jack folds, a king calls, and a queen calls a third of the time."""
    game = load_game(POKER).with_rules({"kuhn": True})
    run = evo.train(game=game, seed=1, steps=2.5e5, settings={"ppo.matches": 64, "network.hidden": 16}, workers=1)
    analyses = [evo.analyze(run, "RAISE", game=game, seed=seed)[0] for seed in range(5)]
    calls = {analysis.board.split()[2]: analysis.options[-1].prior for analysis in analyses}
    assert calls == pytest.approx({"JACK": 0, "QUEEN": 1 / 3, "KING": 1}, abs=0.15)
