"""Reports on `ppo` runs, on passive champions and on games that are not compiled."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mixed_controls import TWO_SEATS, network_for
from programs import assert_all_ended, game_file
from scripted_runs import scripted_run
from small_runs import small

import evo
from evo.nets.network import Network, layered
from evo.reporting import behaviour
from evo.reporting.diagnosis import diagnose
from evo.reporting.figures import run_charts
from evo.reporting.measures import Matchup, Survey
from evo.reporting.sampling import STEPS_UNCOMPILED, fitted_size
from evo.reporting.survey import study
from evo.store.players import Origin

STANDOFF = """
from dataclasses import dataclass
from sims import DRAW, FIRST_WINS, SECOND_WINS, RealTimeGame

@dataclass
class View:
    one: float

@dataclass
class Trigger:
    fire: bool

def step(rules, state, first, second):
    return [DRAW if first.fire == second.fire else FIRST_WINS if first.fire else SECOND_WINS]

GAME = RealTimeGame(
    name="standoff", state=list, observation=View, buttons=Trigger, start=lambda rules, seed: [0],
    observe=lambda rules, state, seat: View(1), step=step, outcome=lambda rules, state: state[0],
)
"""


@pytest.fixture(autouse=True)
def short_sample(monkeypatch):
    monkeypatch.setattr(behaviour, "_STEPS_WATCHED", 240)
    monkeypatch.setattr(behaviour, "_STEPS_WATCHED_IN_PROGRAM", 60)
    monkeypatch.setattr(behaviour, "_DEFEATS_WATCHED", 1)


def findings(seats=(1, 1), opponent="center", generation=9, **logged):
    """Those of a `ppo` run with these results in each seat against a bot, and these columns in its log."""

    def matchup(name, results):
        scores = np.broadcast_to(np.array(results, np.float32), (1, 100, 2))
        return Matchup(name, scores, np.ones_like(scores))

    survey = Survey(
        name="a", spec="a", method="ppo", game="pushoff", generation=generation, steps=900, suits_ppo=True,
        reference=0, versions=[Origin()], bots=[matchup(opponent, seats)], itself=matchup("itself", (1, 0)),
        table=None, settings={"learning_rate": 0.004, "final_learning_rate": 0.0004, "draw_cost": 0.3, "entropy": 0.03}
        | {"updates": 4, "annealing": 30},
        metrics=[{"steps": 100 * n} | {name: values[n] for name, values in logged.items()} for n in range(9)],
    )  # fmt: skip
    return {finding.kind: finding for finding in diagnose(survey)}


def test_the_learners_curves_are_those_of_its_log(here):
    run = evo.train(generations=3, **small("ppo"))
    (survey,) = study(run, None, 2, 0, None, None, 1, None).surveys
    charts = {chart.name: chart.figure.axes[0].lines[0] for chart in run_charts(survey)["The learner"]}
    for column in ("entropy", "kl", "value_error", "clip_fraction", "score"):
        assert charts[column].get_xydata().tolist() == [[row["steps"], row[column]] for row in run.metrics()]


def test_a_champion_that_only_draws_is_passive_and_its_advice_runs_as_printed(cli):
    Path("my game.py").write_text(STANDOFF)
    scripted_run("-a run", [Network(layered(1, [], 1), [0, 0])], game="my game.py")
    found = cli.json("report", "./-a run", "--game", "my game.py", "--matches", 40, "--workers", 1)["findings"]
    passive = found["-a run"][0]
    assert (passive["kind"], passive["title"]) == ("passive", "Passive: mostly draws against idle")
    assert passive["evidence"] == "Against idle the champion wins 0, draws 40 and loses 0."
    assert "safe" not in Path("report.html").read_text(encoding="utf-8").replace("unsafe-inline", "")
    watch, train = (shlex.split(command)[1:] for command in passive["commands"])
    assert "0 won, 1 drawn" in cli.ok(*watch, "--out", "a.csv").out
    assert cli.json(*train, "--generations", 1, "--workers", 1)["method"] == "ppo"


def test_a_passive_ppo_run_is_told_to_raise_the_cost_of_a_draw():
    found = findings((0.5, 0.5), "idle")
    assert not {"shaky", "beaten", "solid"} & set(found)
    assert (
        found["passive"].commands[-1]
        == "evoduel train --method ppo --from a --set ppo.draw_cost=0.6 --set ppo.win_bonus=1"
    )


def test_a_ppo_run_whose_learning_rate_is_still_falling_is_told_to_go_on():
    young, old = (findings((0.5, 0.5), "idle", generation) for generation in (7, 8))
    assert "early" in young and "stalled" in old
    assert young["passive"].commands[-1] == "evoduel resume a --minutes 10"


def test_a_mean_does_not_hide_a_seat_that_never_wins():
    found = findings((1, 0.5))
    assert found["seat"].title == "Never beats center in the second seat" and "solid" not in found
    assert found["seat"].commands[0] == "evoduel watch a center --match 1"
    assert "seat" not in findings((1, 1))


def test_a_low_attack_score_is_not_found_and_no_praise():
    weak, strong = (findings(attacker_score=[0, 0, 0.9, *[score] * 6]) for score in (0.4, 0.8))
    assert "not found" in weak["not found"].evidence and weak["not found"].tone == "plain"
    assert "0.80" in strong["exploited"].evidence and "not found" not in strong
    assert not {"not found", "exploited"} & set(findings(attacker_score=[0] * 9))


def test_collapsed_entropy_and_large_updates_are_named():
    falling = [2, 1, 0.5, *[0.01] * 6]
    found = findings((0, 0), entropy=falling, kl=[0.3] * 9)
    assert "ppo.entropy=0.06" in found["collapsed"].commands[0]
    assert "ppo.learning_rate=0.001" in found["unstable"].commands[0]
    assert not {"collapsed", "unstable"} & set(findings(entropy=falling, kl=[0.3] * 3 + [0.01] * 6))


@pytest.mark.parametrize(("steps", "versions"), [(3, 100), (100, 2), (100, 100), (900, 100)])
def test_a_game_that_is_not_compiled_gets_a_sample_within_its_budget(steps, versions):
    size = fitted_size(steps, 3, versions, None)
    count = min(size.versions, versions)
    played = (4 * count + count * (count - 1) // 2) * size.matches * steps
    assert played <= STEPS_UNCOMPILED and (played > STEPS_UNCOMPILED / 2 or size.matches == 400)
    assert fitted_size(steps, 3, versions, 1000).matches == 1000


def test_two_different_seats_have_their_own_scores_controls_and_inputs(here):
    network = network_for(TWO_SEATS, memory=2, draws=True, hold=2)
    parameters = np.zeros_like(network.parameters)
    outputs = dict(zip(TWO_SEATS.encoding.output_names, network.topology.outputs, strict=False))
    parameters[outputs["first.steer"] - network.topology.inputs] = 50
    game = replace(TWO_SEATS, outcome=lambda rules, world: world.steps // 10)  # The first seat wins.
    run = scripted_run("a", [Network(network.topology, parameters)], game=game)
    (survey,) = study(run, None, 4, 0, game, None, 1, None).surveys
    assert [bot.seat_means[-1].tolist() for bot in survey.bots] == [[1, 0], [1, 0]]
    controls, importance = survey.behaviour.controls, survey.behaviour.importance
    assert (controls["first: steer > 0.25"], controls["first: steer < -0.25"]) == (1, 0)
    assert sum(controls[f"second: {move}"] for move in ("STAY", "LEFT", "RIGHT")) == pytest.approx(1)
    assert {"first: weather", "second: view.armed", "second: its memory"} <= set(importance)
    assert "seats" in [chart.name for chart in run_charts(survey)["Over training"]]


def test_a_game_in_a_program_is_reported_on_with_no_advice_to_watch(cli, here):
    game = game_file(here).name
    run = scripted_run("a", [Network(layered(2, [], 3), np.zeros(9))], game=game)
    found = cli.json("report", run.path, "--game", game, "--matches", 20)["findings"]["a"]
    verbs = {command.split()[1] for finding in found for command in finding["commands"]}
    assert "train" in verbs and "watch" not in verbs
    assert "pick" in Path("report.html").read_text(encoding="utf-8")
    assert_all_ended(here)
