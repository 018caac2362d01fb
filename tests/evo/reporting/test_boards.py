from types import SimpleNamespace

import numpy as np
import pytest
from board_games import board_game

import evo
from evo.reporting import survey as surveying
from evo.reporting.accuracy import measure_accuracy
from evo.reporting.board_findings import best_moves, ladder
from evo.reporting.measures import Matchup
from sims.catalog import load_game


def rungs(*scores):
    matches = [np.full((1, 200, 2), score) for score in scores]
    records = [Matchup(f"alphabeta:depth={depth}", played, played) for depth, played in enumerate(matches, 1)]
    return SimpleNamespace(
        ladders={"alphabeta:depth": records}, spec="a", in_program=False, game_argument=None, seed=0, rules={}
    )


@pytest.mark.parametrize(
    ("scores", "title"),
    [
        ((1, 0.5, 0, 1), "Holds its own up to alphabeta:depth=2"),
        ((1, 1, 0.5), "Holds its own up to alphabeta:depth=3"),
        ((0, 0.5), "Beaten by the weakest search"),
    ],
)
def test_the_ladder_ends_at_the_first_clear_loss(scores, title):
    assert [finding.title for finding in ladder(rungs(*scores))] == [title]


def test_a_perfect_player_is_told_from_a_blind_one():
    game = load_game("tictactoe")
    players = [evo.load(name, game=game).player for name in ("idle", "alphabeta")]
    accuracy = measure_accuracy(game, players, lambda _: None)
    assert accuracy.positions == 5478 - 958  # all positions, less the finished ones
    assert accuracy.shares[0] < 0.7 and accuracy.shares[1] == 1 and accuracy.flawless
    (finding,) = best_moves(SimpleNamespace(accuracy=accuracy))
    assert finding.title == "A best move in 100% of positions"
    assert finding.evidence.endswith(
        "a draw when it moves first, and a draw when it moves second. Nobody can do better."
    )


def test_a_board_run_has_its_ladder_and_its_best_moves(here, monkeypatch):
    monkeypatch.setattr(surveying, "LADDER", ("alphabeta:depth=1", "alphabeta:depth=4"))
    run = evo.train(game="tictactoe", generations=1, out="a", workers=1)
    figures = evo.figures(run, matches=40, workers=1)
    assert {"strength", "best_moves", "ladder", "draws", "length"} <= set(figures)
    expected = [result.score for result in evo.evaluate(run, list(surveying.LADDER), matches=40, workers=1)]
    assert figures["ladder"].axes[0].lines[0].get_ydata().tolist() == expected


def test_a_matchbox_run_shows_its_losses(here, monkeypatch):
    monkeypatch.setattr(surveying, "LADDER", ("alphabeta:depth=1",))
    run = evo.train(game="hexapawn", method="matchbox", opponents="random", generations=1, out="a", workers=1)
    figures, (row,) = evo.figures(run, matches=8, workers=1), run.metrics()
    assert figures["losses"].axes[0].lines[0].get_xydata().tolist() == [[0, 0], [1, row["losses"]]]
    assert figures["boxes"].axes[0].lines[0].get_ydata()[-1] == len(run.version().player.boxes)


def test_a_board_in_ordinary_python_gets_a_short_ladder(here):
    game = board_game("boxes")
    run = evo.train(game=game, method="matchbox", generations=1, settings={"matchbox.games": 4}, workers=1)
    (survey,) = surveying.study(run, None, 4, 0, game, None, 1, None).surveys
    assert [rungs[-1].opponent for rungs in survey.ladders.values()] == ["alphabeta:depth=2", "mcts:sims=30"]
