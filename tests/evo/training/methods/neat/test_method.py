import random
import sys
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.store.players import player_hash

pytest.importorskip("neat")

SMALL = {"neat.pop_size": 16, "neat.pairs": 2, "neat.opponents": 2, "neat.node_add_prob": 0.5, "gauntlet.max_pairs": 32}
TRAIN = "train", "--method", "neat", "--generations", 1


def train(out, generations, settings=(), **options):
    options = {"workers": 1, "settings": SMALL | dict(settings)} | options
    return evo.train(method="neat", out=out, generations=generations, **options)


@pytest.mark.parametrize("seed", range(4))
def test_the_digest_is_the_same_straight_resumed_and_on_more_workers(here, seed):
    before = random.getstate()
    straight = train("straight", 8, seed=seed)
    train("resumed", 1 + seed, seed=seed, workers=3)
    assert evo.resume("resumed", generations=6, workers=2).digest != straight.digest
    assert evo.resume("resumed", generations=8, workers=1).digest == straight.digest
    assert random.getstate() == before


def test_it_learns_and_logs_species_and_sizes(here):
    run = train("run", 15, {"neat.pop_size": 40, "neat.pairs": 4, "gauntlet.share": 0.5})
    (result,) = evo.evaluate("run", "run@0", matches=200, workers=1)
    assert result.interval[0] > 0.6
    rows = run.metrics()
    assert all(sum(row["species_sizes"].values()) == 40 and len(row["species_sizes"]) == row["species"] for row in rows)
    assert (rows[0]["nodes"], rows[0]["connections"]) == (4, 13 * 4) and rows[-1]["mean_nodes"] > 5


def test_it_starts_from_another_methods_network_and_resumes(here):
    first = evo.train(generations=1, out="first", workers=1, settings={"network.hidden": [4], "network.noise": True})
    straight = train("straight", 3, start="first", opponents="idle")
    assert player_hash(straight.version(0).player) == player_hash(first.version().player)
    assert straight.metrics()[0]["mean_nodes"] >= 8
    train("resumed", 1, start="first", opponents="idle")
    assert evo.resume("resumed", generations=3, workers=1).digest == straight.digest


def test_it_trains_on_a_board(here):
    run = train("run", 2, game="tictactoe")
    assert len(run.version().player.topology.outputs) == 9 and np.isfinite(run.metrics()[-1]["score"])


def test_total_extinction_loses_nothing(here, caplog):
    doomed = {"neat.species_elitism": 0, "neat.max_stagnation": 0, "neat.enabled_default": True}
    straight = train("straight", 4, doomed)
    assert "stagnated" in caplog.text and straight.generation == 4 and straight.versions > 1
    train("resumed", 2, doomed)
    assert evo.resume("resumed", generations=4, workers=1).digest == straight.digest


def test_bad_settings_and_starts_are_refused(cli):
    assert "at least 2" in cli.refuses(*TRAIN, "--set", "neat.pop_size=1")
    assert "Did you mean 'neat.pop_size'" in cli.refuses(*TRAIN, "--set", "neat.popsize=9")
    assert "up to 20,000,000 matches" in cli.refuses(*TRAIN, "--set", "neat.pairs=60000")
    assert "trained network" in cli.refuses(*TRAIN, "--from", "center")
    assert "no NEAT config at 'gone.cfg'" in cli.refuses(*TRAIN, "--neat-config", "gone.cfg")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "This needs evoduel[neat]"),
        ("def tidy(): pass", "pip uninstall neat"),
        ("print 'for Python 2'", "pip uninstall neat"),
        ("import something_that_it_needs", "pip uninstall neat"),
        ("class DefaultGenome: pass", "needs neat-python 2.0.0"),
    ],
)
def test_a_missing_or_wrong_package_is_named(cli, monkeypatch, source, message):
    for name in ("neat", "evo.training.methods.neat.population", "evo.training.methods.neat.breeding"):
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]
    if source is None:
        sys.modules["neat"] = None
    else:
        Path("neat.py").write_text(source)
        monkeypatch.syspath_prepend(Path.cwd())
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
    refusal = cli.refuses(*TRAIN)
    assert message in refusal and "[neat]" in refusal
