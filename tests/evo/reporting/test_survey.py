from types import SimpleNamespace

import numpy as np
import pytest
from scripted_runs import scripted_run

import evo
from evo.nets.network import Network, layered
from evo.reporting.sampling import MAX_VERSIONS, champion_at, sample_versions
from evo.reporting.survey import study
from evo.store.players import Origin
from sims.games.pushoff import GAME


def wired(weights):
    """A push-off network with no hidden layer: {(button, observation or "bias"): weight}."""
    table = np.zeros((4, 14))
    for (button, source), weight in weights.items():
        table[GAME.buttons._fields.index(button), ("bias", *GAME.observation._fields).index(source)] = weight
    return Network(layered(13, [], 4), np.concatenate([table[:, 0], table[:, 1:].ravel()]))


def survey_of(network):
    run = scripted_run("a", [wired({}), network], game=GAME)
    return study(run, None, 12, 3, None, None, 1, None).surveys[0]


def test_thousands_of_versions_are_sampled_without_reading_them_all():
    read = []

    def version(number):
        read.append(number)
        return SimpleNamespace(origin=Origin(steps=number**3))

    run = SimpleNamespace(versions=5000, steps=5000**3, version=version)
    assert champion_at(run, 1234**3 + 1) == 1234
    numbers = sample_versions(run, 1234)
    assert len(set(numbers)) == MAX_VERSIONS and numbers == sorted(numbers) and {0, 1234, 4999} <= set(numbers)
    assert np.diff(numbers).max() < 5000 / 8
    assert np.diff(np.array(numbers) ** 3).max() < run.steps / 8
    assert len(read) < 300


def test_a_chaser_depends_on_the_gap_alone_and_scores_as_in_eval(here):
    survey = survey_of(wired({("right", "dx"): 100, ("left", "dx"): -100}))
    assert [name for name, share in survey.behaviour.importance.items() if share] == ["dx"]
    assert survey.behaviour.controls["boost"] == survey.behaviour.controls["dive"] == 0
    measured = [(bot.opponent, bot.means[-1], tuple(bot.intervals[-1])) for bot in survey.bots]
    assert measured == [(r.opponent, r.score, r.interval) for r in evo.evaluate("a", matches=12, seed=3, workers=1)]


def test_one_that_runs_outwards_falls_by_itself_at_the_edges(here):
    survey = survey_of(wired({("right", "bias"): 1}))
    assert survey.behaviour.defeats["center"] == {"fell by itself": 12}
    assert np.abs(survey.behaviour.places["x"]).min() >= 1.5
    assert survey.behaviour.controls["left"] + survey.behaviour.controls["right"] == pytest.approx(1)
