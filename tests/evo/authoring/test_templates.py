import platform

import pytest

import evo
from sims import FIRST_WINS, PLAYING, SECOND_WINS
from sims.boardmatch import BoardMatch
from sims.catalog import load_game


def test_the_real_time_template_passes_its_check_and_learns(cli):
    cli.ok("new", "mygame.py")
    checkup = cli.json("check", "mygame.py")
    assert checkup["findings"] == []
    assert checkup["simd"] or platform.machine().lower() not in ("x86_64", "amd64")
    evo.train(game="mygame.py", steps=6e7, workers=1, out="run")
    first, last = (evo.evaluate(name, "random", game="mygame.py", matches=200)[0].score for name in ("run@0", "run"))
    assert last > max(0.9, first)


def test_the_board_template_plays_three_in_a_row(cli):

    cli.ok("new", "mygame.py", "--board")
    game = load_game("mygame.py")
    ends = {"12121": FIRST_WINS, "11223": FIRST_WINS, "152545": SECOND_WINS, "1223533": FIRST_WINS}
    for moves, outcome in (ends | {"111122": PLAYING}).items():
        assert BoardMatch.after(game, moves).outcome == outcome, moves
    assert BoardMatch.after(game, "1111").legal_moves() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("file", "name"), [("my games/Pong 2.py", "Pong_2"), ("volley.py", "my_volley"), ("игра.py", "игра")]
)
def test_the_game_is_named_after_its_file(here, file, name):
    assert load_game(evo.new(file)).name == name


def test_nothing_is_overwritten(cli, here):
    (here / "mine.py").write_text("precious")
    assert "exists" in cli.refuses("new", "mine.py")
    assert "mine.py" in cli.refuses("new", "mine")
    assert (here / "mine.py").read_text() == "precious"
