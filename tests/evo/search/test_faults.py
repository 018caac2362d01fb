"""Board games that break their contract, and board objects that are copied."""

import copy
import csv
import multiprocessing
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from board_games import FOLDER, board_game, edited, moves_of

import evo
from evo.authoring.boardgames import check_board
from evo.authoring.findings import Broken
from evo.players.matchbox import Matchbox
from sims import PLAYING, user_code, zoo
from sims.board_states import digest_of
from sims.boardmatch import BoardMatch
from sims.catalog import load_game
from sims.errors import UserError

COMMANDS = [
    ("train", "--generations", 1, "--workers", 1),
    ("train", "--method", "matchbox", "--generations", 1, "--workers", 1),
    ("eval", "alphabeta:depth=2", "--against", "random", "--matches", 8, "--workers", 1),
    ("tournament", "mcts:sims=5", "random", "idle", "--matches", 8, "--workers", 1),
    ("analyze", "alphabeta:depth=2"),
    ("watch", "alphabeta:depth=2", "random", "--out", "match.csv"),
]
OUTCOME, EVALUATION = "FIRST_WINS if state.last == 0 else SECOND_WINS", "state.pile * 7 % 5 - 2"


@pytest.fixture(autouse=True)
def short_checks(monkeypatch):
    monkeypatch.setattr("evo.authoring.boardgames.MAX_CALLS", 3000)


@pytest.mark.parametrize(
    ("role", "old", "new"),
    [
        *(("outcome", OUTCOME, wrong) for wrong in ("state.last == 0", "1e999 - 1e999")),
        ("evaluate", EVALUATION, "1e999 - 1e999"),
        ("encode", "return 1.0 if", "return 1e999 if"),
        ("to_move", "return state.mover", "return state.mover + 1"),
    ],
)
def test_a_wrong_answer_stops_every_command(cli, monkeypatch, role, old, new):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    file = edited("again", old, new)
    for command in COMMANDS:
        message = cli.refuses(*command, "--game", file)
        assert f"`{role}` of again returned" in message and "mine.py, line" in message and "seed" in message
    assert f"`{role}`" in cli.refuses("check", file)


@pytest.mark.parametrize("answer", [True, np.True_, np.inf])
def test_an_evaluation_may_be_a_bool_or_infinite(answer):
    game = replace(board_game("boxes"), evaluate=lambda rules, board: answer if "c" in board.drawn else 0)
    (position,) = evo.analyze("minimax:depth=1", game=game)
    assert [option.move for option in position.options if option.value < 0] == ["c"]


def test_a_wrong_answer_in_one_position_is_found_inside_a_search(here, monkeypatch):
    monkeypatch.setattr("evo.search.rules.smoke_test", lambda game: None)
    compiled = edited("again", EVALUATION, "1e999 - 1e999 if state.pile == 6 else 0.0")
    with pytest.raises(UserError, match=r"`evaluate` of again returned nan for State\(pile=6"):
        evo.analyze("minimax:depth=2", game=compiled)
    in_python = edited("boxes", "    board.drawn.add", "    assert board.drawn != {'a', 'g'}\n    board.drawn.add")
    with pytest.raises(UserError, match=r"mine.py, line \d+: AssertionError"):
        evo.analyze("minimax:depth=3", game=in_python)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    return board\n", "", "`play` of boxes returned None"),
        (
            "    return board\n",
            "    import random\n    board.die = random.random()\n    return board\n",
            "not deterministic",
        ),
        ("board.drawn.add(LINES[move])", "pass", "did not end within 7"),
    ],
)
def test_a_broken_game_in_python_is_named(here, old, new, cause):
    with pytest.raises(UserError, match=cause):
        evo.evaluate("mcts:sims=3", "random", game=edited("boxes", old, new), matches=2, workers=1)


@pytest.mark.parametrize("culprit", ["mine.py", "bot.py"])
def test_a_game_or_a_bot_that_hangs_is_stopped_and_named(cli, monkeypatch, culprit):
    monkeypatch.setenv("EVODUEL_HANG_SECONDS", "0.5")
    monkeypatch.setattr(user_code, "_guard", user_code._Guard())
    monkeypatch.setattr("evo.search.rules.smoke_test", lambda game: None)
    loop = "    while {}:\n        abs(0)\n"
    Path("bot.py").write_text(f"def act(obs, legal):\n{loop.format(culprit == 'bot.py')}    return legal[0]\n")
    hangs = loop.format(f"len(board.drawn) == 5 and {culprit == 'mine.py'}")
    file = edited("boxes", "    board.drawn.add", f"{hangs}    board.drawn.add")
    message = cli.refuses("eval", "bot.py", "--against", "idle", "--game", file, "--matches", 2, "--workers", 1)
    assert f"{culprit}, line" in message and "stopped after 0.5 seconds" in message


def test_check_tries_each_symmetry():
    boxes, mirror = board_game("boxes"), [4, 5, 6, 3, 0, 1, 2]
    check_board(replace(boxes, symmetries=[(mirror, mirror)]), 0)
    with pytest.raises(Broken) as broken:
        check_board(replace(boxes, symmetries=[(mirror, mirror), (mirror, range(7))]), 0)
    assert broken.value.finding.message.startswith("Symmetry 2 does not hold")


@pytest.mark.parametrize("name", ["tictactoe", "hexapawn", "connect4"])
def test_check_finds_no_fault_in_a_built_in_game(name):
    check_board(load_game(name), 0)  # It raises at a fault.


@pytest.mark.compiled
def test_check_names_the_engine(cli):
    lanes, compiled = (cli.json("check", FOLDER / f"{name}.py") for name in ("again", "boxes"))
    assert [(found["ok"], found["engine"]) for found in (lanes, compiled)] == [(True, "lanes"), (True, "compiled")]
    assert lanes["findings"] == compiled["findings"] == []


class Cell:
    __slots__ = ("neighbour", "piece")

    def __init__(self, piece):
        self.piece, self.neighbour = piece, self


def test_states_have_the_same_digest_only_if_they_hold_the_same():
    states = [
        [None, 1], [1, None], [[1], []], [[], [1]], [-1], [-2], [2**70], ["1"], [1.5], {"a": 1}, {"a": 2}, {1, 2},
        np.array([[1, 2]]), np.array([[1], [2]]), Cell("X"), Cell("O"), bytearray(b"a"), bytearray(b"b"),
    ]  # fmt: skip
    assert len(set(map(digest_of, states))) == len(states)
    assert list(map(digest_of, copy.deepcopy(states))) == list(map(digest_of, states))
    assert digest_of([{0, 8}, {"a": 1, "b": 2}]) == digest_of([{8, 0}, {"b": 2, "a": 1}])


def board_objects():
    ttt, boxes = load_game("tictactoe"), board_game("boxes")
    players = ["alphabeta", "minimax:depth=2", "mcts:sims=30", "random", Matchbox({(0, 0, 0): (1,) * 9})]
    duel = evo.duel("mcts:sims=9", "random", game=boxes)
    duel.step()
    policies = [evo.policy(player, game=ttt) for player in players]
    return [
        *policies,
        evo.policy("alphabeta:depth=2", game=boxes),
        duel,
        BoardMatch.after(boxes, "ab"),
        BoardMatch(ttt, 5),
    ]


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_a_copy_plays_as_the_original_and_leaves_it_alone(copier):
    expected, originals = list(map(moves_of, board_objects())), board_objects()
    assert [moves_of(copier(thing)) for thing in originals] == expected == list(map(moves_of, originals))


def test_they_cross_to_a_spawned_process():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map_async(moves_of, board_objects()).get(120) == list(map(moves_of, board_objects()))


def test_a_move_that_looks_like_a_formula_stays_text(cli):
    file = edited("boxes", "notation=LINES", 'notation=["@SUM(A1)", "=1+1", "+A1", "-A1", *"efg"]')
    cli.ok("watch", "idle", "idle", "--game", file, "--set", "rules.opening=0", "--out", "match.csv")
    with Path("match.csv").open(encoding="utf-8-sig", newline="") as lines:
        rows = [row for row in csv.DictReader(lines) if row["move"]]
    assert [row["move"] for row in rows] == ["'@SUM(A1)", "'=1+1", "'+A1", "'-A1", *"efg"]
    assert [row["mover"] for row in rows] == ["first", "second", "first", "second", "second", "first", "second"]


@pytest.mark.parametrize(("seat", "moves", "mine", "theirs"), [(0, (6, 7, 8), "678", "01"), (1, (6, 7), "67", "012")])
def test_the_last_observation_has_the_last_move(seat, moves, mine, theirs):
    env = zoo.gym_env("tictactoe", lambda match: match.legal_moves()[0], seat=seat)
    env.reset(seed=0)
    for move in moves:
        seen, _, over, *_ = env.step(move)
    assert over and ["".join(map(str, np.flatnonzero(side))) for side in seen["observation"].reshape(2, 9)] == [
        mine,
        theirs,
    ]


def test_the_last_observation_of_a_game_without_a_view():
    match = BoardMatch.after(board_game("boxes"), "abcdefg")
    assert match.view(0) == match.view(1) == (1.0,) * 7


@pytest.mark.parametrize("name", ["tictactoe", "hexapawn", "connect4"])
def test_a_view_is_the_features_with_the_sides_swapped_for_the_seat_that_waits(name):
    match = BoardMatch(game := load_game(name), 0)
    cells = 42 if name == "connect4" else 9
    while match.outcome == PLAYING:
        mover, waiting = match.observe(), match.view(1 - match.seat)
        assert game.view_of(match.state, match.seat) == mover
        assert waiting[: 2 * cells] == mover[cells : 2 * cells] + mover[:cells]
        assert waiting[84::2] == mover[85::2]
        match.play(match.legal_moves()[match.ply % len(match.legal_moves())])
