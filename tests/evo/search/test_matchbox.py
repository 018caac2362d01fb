import pytest

import evo
from evo.evaluation.solved import worst_score
from evo.players.matchbox import Matchbox
from evo.training.human_games import teach
from sims.board import RESIGN
from sims.board_states import words_of
from sims.boardmatch import BoardMatch
from sims.catalog import load_game

GAME = load_game("hexapawn").with_rules({"opening": 0})


def train(out, generations, settings=(), **options):
    settings = {"rules.opening": 0, **dict(settings)}
    return evo.train(
        game="hexapawn", method="matchbox", out=out, generations=generations, settings=settings, workers=1, **options
    )


def tokens(run, moves):
    return {option.move: option.tokens for option in evo.analyze(run, moves)[0].options}


@pytest.fixture
def fresh(here):
    """A run that has only ever moved first, so the second player's boxes are untouched."""
    return lambda **settings: train("run", 1, {"matchbox.seat": "first", **settings}, opponents="idle")


def test_moves_are_drawn_in_proportion_to_their_tokens_and_an_empty_box_resigns():
    state = load_game("tictactoe").start(None)
    full, empty = (Matchbox({words_of(state): box}) for box in ((3, 0, 1), (0, 0, 0)))
    assert [full.draw(state, [0, 1, 2], n / 8) for n in range(8)] == [0] * 6 + [2] * 2
    assert empty.draw(state, [0, 1, 2], 0.5) == RESIGN


@pytest.mark.parametrize(("reward", "earlier"), [("last", 1), ("every", 2)])
def test_a_win_adds_tokens(fresh, reward, earlier):
    run = teach(fresh(**{"matchbox.reward": reward}), BoardMatch.after(GAME, "85 15 96 58"), seat=1)
    assert tokens(run, "851596")["58"] == 2
    assert tokens(run, "85") == {"14": 1, "15": earlier, "35": 1, "36": 1}


def test_a_loss_removes_the_token_of_the_last_move_even_after_resigning(fresh):
    before = fresh()
    run = teach(before, BoardMatch.after(GAME, "74 25 96"), seat=1)
    assert tokens(run, "74") == {"24": 1, "25": 0, "36": 1}
    resigned = BoardMatch.after(GAME, "74 36 85")
    resigned.play(RESIGN)
    run = teach(run, resigned, seat=1)
    assert tokens(run, "74") == {"24": 1, "25": 0, "36": 0}
    assert (run.generation, run.versions) == (before.generation + 2, before.versions + 2)
    assert evo.resume(run, generations=4).generation == 4


def test_it_learns_to_win_hexapawn_as_the_second_player(here):
    run = train("run", 40, {"matchbox.seat": "second"}, opponents="random")
    assert worst_score(run.version(0).player, GAME, 1) == 0
    assert worst_score(run.version().player, GAME, 1) == 1
    assert evo.evaluate(run, "random", matches=20, workers=1)[0].seen


def test_against_itself_it_finds_that_the_first_player_is_lost(here):
    assert evo.analyze(train("run", 10))[0].best == "resign"


def test_a_resumed_run_equals_an_unbroken_one(here):
    train("halves", 2, opponents="random")
    whole = train("whole", 5, opponents="random")
    assert evo.resume("halves", generations=5).summary()["digest"] == whole.summary()["digest"]


def test_its_boxes_can_be_shown(cli):
    run = train("run", 10)
    shown = cli.ok("analyze", "run", "--boxes").out
    assert "74: 0   85: 0   96: 0" in shown and f"changed: {len(run.version().player.boxes)}." in shown


def test_it_needs_a_board_game(cli):
    assert "board games" in cli.refuses("train", "--method", "matchbox")
