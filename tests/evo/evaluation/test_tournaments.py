import numpy as np
import pytest
from scripted_runs import GAME, PAPER, ROCK, SCISSORS, player, scripted_run

import evo
from evo.evaluation import crosstable, tournaments

BOTS = ["idle", "center", "random"]


def test_json_has_the_players_as_typed_and_scores_that_eval_confirms(cli):
    printed = cli.json("tournament", "idle", "CENTER", "random", "--matches", 1000, "--workers", 1)
    players, scores = printed["players"], np.array(printed["scores"])
    assert [entry["name"] for entry in players] == ["idle", "CENTER", "random"]
    assert scores + scores.T == pytest.approx(np.ones((3, 3)))
    results = evo.evaluate("random", ["idle", "center"], matches=4000, workers=1)
    assert scores[2, :2] == pytest.approx([result.score for result in results], abs=0.06)
    assert players[1]["interval"][0] > max(players[0]["interval"][1], players[2]["interval"][1])


def test_the_table_is_printed_best_first(cli):
    lines = cli.ok("tournament", *BOTS, "--workers", 1).out.splitlines()
    assert lines[1].startswith("1 center")
    assert lines[-1] == "No cycle of clear wins."


def test_scores_depend_on_the_seed_and_not_on_workers_batches_or_later_players(monkeypatch):
    scores = evo.tournament(BOTS, workers=1).scores
    assert (evo.tournament(BOTS, workers=1, seed=1).scores != scores).any()
    monkeypatch.setattr(crosstable, "_PAIRS_AT_ONCE", 1)
    assert (evo.tournament([*BOTS, "center"], workers=2).scores[:3, :3] == scores).all()


def test_a_runs_versions_can_hide_a_cycle_behind_even_ratings(here):
    scripted_run("a", [player(1, ROCK), player(1, PAPER), player(1, SCISSORS), player(2)])
    result = evo.tournament("a@all", game=GAME, workers=1)
    assert list(map(str, result.cycles)) == ["a@2 beats a@1 (1.00), which beats a@0 (1.00), which beats a@2 (1.00)"]
    *level, best = result.players
    assert [standing.elo for standing in level] == pytest.approx([-best.elo / 3] * 3)
    assert best.score == 1 and 0 < best.interval[0] < best.elo < best.interval[1] < 2000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["center"], "two players or more"),
        (["center", "idle", "--matches", "3"], "must be even"),
        (["center", "idel"], "Did you mean 'idle'?"),
        (["center"] * 5, "up to 4 players"),
    ],
)
def test_bad_input_is_refused(arguments, message, cli, monkeypatch):
    monkeypatch.setattr(tournaments, "MAX_PLAYERS", 4)
    assert message in cli.refuses("tournament", *arguments)
