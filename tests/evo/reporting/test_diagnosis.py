import shlex
from dataclasses import replace

import numpy as np
import pytest
from crosstables import from_elo, pair_scores, sampled
from scripted_runs import GAME, PAPER, ROCK, SCISSORS, player, scripted_run

import evo
from evo.cli.dispatch import build_parser
from evo.reporting import behaviour
from evo.reporting.diagnosis import diagnose
from evo.reporting.measures import Matchup, Survey
from evo.reporting.survey import study
from evo.store.players import Origin


def by_kind(survey):
    findings = diagnose(survey)
    for command in (command for finding in findings for command in finding.commands):
        assert build_parser().parse_args(shlex.split(command)[1:]).handler
    return {finding.kind: finding for finding in findings}


def diagnosis_of(run, game=GAME):
    return by_kind(study(run, None, 200, 0, game, None, 1, None).surveys[0])


def noisy_survey(elo, against_bot, rng):
    """Twelve versions with these true ratings and true scores against a bot, measured with luck."""

    def record(name, chances):
        scores = np.repeat(pair_scores(np.broadcast_to(chances, 12), 200, rng, "winner")[..., None], 2, axis=2)
        return Matchup(name, scores, np.ones_like(scores))

    return Survey(
        name="runs/a", spec="runs/a", method="league", game="pushoff", generation=110, steps=1100,
        versions=[Origin("", n, 10 * n, 100 * n) for n in range(12)], reference=7,
        bots=[record("center", against_bot)], itself=record("itself", 0.5), table=sampled(from_elo(elo), 200, rng),
    )  # fmt: skip


def test_a_run_that_keeps_gaining_is_improving(here):
    found = diagnosis_of(scripted_run("idle", [player(weight) for weight in range(16)]))
    assert set(found) == {"solid", "improving", "draws"}
    assert "scores 1.00 against version 10" in found["improving"].evidence
    assert found["improving"].commands == ("evoduel resume ./idle --minutes 10",)
    assert "draws 100% of its matches" in found["draws"].evidence


def test_a_run_with_no_new_version_has_stalled(here):
    found = diagnosis_of(scripted_run("a", [player(weight) for weight in (0, 9, 15)], generations=20))
    assert set(found) == {"solid", "stalled", "draws"}
    assert (
        "last 90% of training found nothing better: the champion dates from generation 2 of 20"
        in found["stalled"].evidence
    )


def test_a_run_whose_new_versions_are_no_better_has_stalled(here):
    found = diagnosis_of(scripted_run("a", [player(weight) for weight in (0, 9, *[15] * 10)]))
    assert set(found) == {"solid", "stalled", "draws"}
    assert "scores 0.50 against version 7" in found["stalled"].evidence


@pytest.mark.parametrize("versions", [9, 10, 11, 12])
def test_rock_paper_scissors_is_cycling_though_each_version_beats_the_last(here, versions):
    found = diagnosis_of(scripted_run("a", [player(15, (ROCK, PAPER, SCISSORS)[n % 3]) for n in range(versions)]))
    assert set(found) == {"solid", "cycling", "stalled", "draws"}
    assert f"loses to {versions // 3} of the {versions - 1} earlier versions" in found["cycling"].evidence
    assert "(1.00), which beats version" in found["cycling"].evidence


def test_a_cycle_that_was_outgrown_is_not_reported(here):
    early = [player(1, hand) for hand in (ROCK, PAPER, SCISSORS)]
    assert "cycling" not in diagnosis_of(scripted_run("a", [*early, *map(player, range(8, 16))]))


def test_a_champion_can_improve_on_its_past_and_lose_to_a_bot(here):
    found = diagnosis_of(scripted_run("my run", [player(weight) for weight in range(6)]))
    assert {"beaten", "improving"} <= set(found)
    assert found["beaten"].title == "Beaten by eight and random"
    assert "Against eight the champion scores 0.00 (0.00 to 0.04) and loses 200 of 200" in found["beaten"].evidence
    assert shlex.split(found["beaten"].commands[0])[1:] == ["watch", "my run", "eight"]


def test_a_lost_skill_names_the_version_that_had_it(here):
    found = diagnosis_of(scripted_run("a", [player(weight) for weight in (0, 1, 9, 2, 3, 4, 5)]))
    assert found["forgot"].evidence.startswith("Version 2 scored 1.00 against eight, and the champion scores 0.00.")
    assert found["forgot"].commands == ("evoduel eval a@2 --seed 1000",)


def test_a_single_version_is_too_early_and_then_stalled(here):
    assert "early" in diagnosis_of(scripted_run("a", [player(15)], generations=2))
    assert "stalled" in diagnosis_of(scripted_run("b", [player(15)], generations=200))


def test_the_original_story_is_explained(here, monkeypatch):
    monkeypatch.setattr(behaviour, "_STEPS_WATCHED", 100)
    monkeypatch.setattr(behaviour, "_DEFEATS_WATCHED", 2)
    run = evo.train(method="classic", seed=2, generations=40, out="a", workers=1)
    found = diagnosis_of(run, None)
    elsewhere = np.mean([r.score for r in evo.evaluate(run, "a@all", matches=400, seed=9, workers=1)[:-1]])
    there, stated = found["one start"].evidence.split("From other starts it scores ")
    assert found["one start"].title == "Tuned to one start"
    assert f"scores 1.00 against its {run.versions - 1} earlier versions" in there
    assert float(stated[:4]) == pytest.approx(elsewhere, abs=0.04)
    assert "tactician" in found["beaten"].title
    assert "losses replayed" in found["beaten"].evidence


def test_gains_that_cost_strength_against_the_bots_are_drift():
    found = by_kind(noisy_survey(np.arange(12) * 60, np.linspace(1, 0.55, 12), np.random.default_rng(0)))
    assert set(found) == {"shaky", "forgot", "drifting"}


def test_luck_alone_seldom_makes_a_finding():
    rng = np.random.default_rng(1)
    kinds = [finding.kind for _ in range(100) for finding in diagnose(noisy_survey(np.zeros(12), 0.5, rng))]
    assert kinds.count("stalled") >= 92
    assert max(kinds.count(kind) for kind in ("beaten", "forgot", "cycling", "improving", "drifting")) <= 6


def test_a_steady_gain_is_found_through_the_noise():
    rng = np.random.default_rng(2)
    for _ in range(20):
        assert {f.kind for f in diagnose(noisy_survey(np.arange(12) * 25, 0.95, rng))} == {"solid", "improving"}


def test_a_bot_from_training_is_not_passed_off_as_an_outside_test():
    survey = noisy_survey(np.zeros(12), 0.95, np.random.default_rng(3))
    survey = replace(survey, bots=[replace(survey.bots[0], seen=True)], game_argument="my game.py")
    assert "It trained against center" in by_kind(survey)["solid"].evidence
    assert shlex.split(by_kind(survey)["solid"].commands[0])[-2:] == ["--game", "my game.py"]
