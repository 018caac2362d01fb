from dataclasses import replace

import pytest

import evo
from evo.training.config import for_game, resolve_config
from sims import FIRST_WINS, PLAYING, SECOND_WINS
from sims.boardmatch import BoardMatch
from sims.catalog import load_game


@pytest.mark.compiled
def test_the_real_time_template_passes_its_check_and_its_bot_wins(cli, monkeypatch):
    monkeypatch.setattr("evo.authoring.sampling.MAX_PYTHON_STEPS", 400)
    cli.ok("new", "mygame.py")
    checkup = cli.json("check", "mygame.py")
    assert (checkup["engine"], checkup["findings"]) == ("compiled", [])
    assert evo.evaluate("greedy", "random", game="mygame.py", matches=20, workers=1)[0].score > 0.9


def test_a_game_brings_its_own_settings(here):
    game = replace(load_game(evo.new("mygame.py")), training_defaults={"network.hold": 4, "network.delay": 2})
    config = for_game(resolve_config({"network.delay": 6}), game).to_tree()
    assert (config["method"], config["network"]["hold"], config["network"]["delay"]) == ("ppo", 4, 6)


def test_the_card_template_passes_its_check_and_its_bot_wins(cli):
    cli.ok("new", "mygame.py", "--cards")
    assert cli.json("check", "mygame.py", "--engine", "python")["findings"] == []
    assert evo.evaluate("thrifty", "random", game="mygame.py", matches=400, workers=1, engine="python")[0].score > 0.55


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
    cli.ok("new", "mine.py", "--force")
    assert load_game("mine.py").name == "mine"
