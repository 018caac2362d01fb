"""The board games against known facts, and against rules written the slow, obvious way."""

import functools
import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS
from sims.board import RESIGN
from sims.boardmatch import BoardMatch
from sims.catalog import load_game
from sims.errors import UserError
from sims.shapes import Spot

NAMES = ["tictactoe", "hexapawn", "connect4"]


def children(game, state):
    if game.outcome(game.rules, state) != PLAYING:
        return []
    return [game.play(game.rules, state, move) for move in range(game.moves) if game.legal(game.rules, state, move)]


def census(name):
    """Positions, games, the longest game, and the first player's score under best play."""
    game = load_game(name)

    @functools.cache
    def visit(state, seat):
        if not (following := [visit(child, 1 - seat) for child in children(game, state)]):
            return 1, 0, {FIRST_WINS: 1, DRAW: 0.5, SECOND_WINS: 0}[game.outcome(game.rules, state)]
        games, lengths, scores = zip(*following, strict=True)
        return sum(games), max(lengths) + 1, (max, min)[seat](scores)

    facts = visit(game.start(game.rules), 0)
    return visit.cache_info().currsize, *facts


def test_tictactoe_has_its_known_counts_and_is_a_draw():
    assert census("tictactoe") == (5478, 255_168, load_game("tictactoe").longest, 0.5)


def test_hexapawn_is_won_by_the_second_player():
    assert census("hexapawn")[2:] == (load_game("hexapawn").longest, 0)


@pytest.mark.parametrize(
    ("moves", "outcome"), [("74 25 95 36 52", FIRST_WINS), ("74 25 96", FIRST_WINS), ("85 15 96 57", SECOND_WINS)]
)
def test_hexapawn_ends_on_the_far_row_or_with_no_move(moves, outcome):
    assert BoardMatch.after(load_game("hexapawn"), moves).outcome == outcome


def test_connect4_has_its_known_counts_of_positions():
    game = load_game("connect4")
    level, counts = {game.start(game.rules)}, []
    for _ in range(6):
        level = {child for state in level for child in children(game, state)}
        counts.append(len({game.key(game.rules, state) for state in level}))
    assert counts == [7, 49, 238, 1120, 4263, 16422]


def test_connect4_agrees_with_a_scan_of_all_69_lines():
    game, chance = load_game("connect4"), random.Random(1)
    steps = ((0, 1), (1, 0), (1, 1), (1, -1))
    lines = [[(x + n * dx, y + n * dy) for n in range(4)] for x in range(7) for y in range(6) for dx, dy in steps]
    lines = [line for line in lines if line[3][0] < 7 and 0 <= line[3][1] < 6]
    assert len(lines) == 69
    for _ in range(15):
        match, stones = BoardMatch(game), {}
        while match.outcome == PLAYING:
            held = [[[stones.get(cell) for cell in line].count(seat) for line in lines] for seat in (0, 1)]
            pairs = list(zip(held[match.seat], held[1 - match.seat], strict=True))
            worth = sum((0, 1, 3, 9)[a] * (b == 0) - (0, 1, 3, 9)[b] * (a == 0) for a, b in pairs)
            assert game.evaluate(game.rules, match.state) == worth
            assert match.observe()[:42] == tuple(stones.get(divmod(cell, 6)) == match.seat for cell in range(42))
            sides = [(match.seat, pairs), (1 - match.seat, [pair[::-1] for pair in pairs])]
            for index, (seat, counts) in enumerate(sides):
                open_lines = [sum(a >= least and b == 0 for a, b in counts) for least in (1, 2, 3)]
                threes = [line for line, count in zip(lines, counts, strict=True) if count == (3, 0)]
                threats = {cell for line in threes for cell in line} - stones.keys()
                rows, ripe = [y % 2 for _, y in threats], sum(y == match.moves.count(x) for x, y in threats)
                stacked = sum((x, y + 1) in threats for x, y in threats)
                expected = (*open_lines, rows.count(seat), rows.count(1 - seat), ripe)
                assert tuple(np.divide(match.observe()[84 + index :: 2], (0.25, 1, 2, 4, 4, 4, 4))) == (
                    *expected,
                    stacked,
                )
            assert match.legal_moves() == [column for column in range(7) if (column, 5) not in stones]
            column, seat = chance.choice(match.legal_moves()), match.seat
            stones[column, match.moves.count(column)] = seat
            match.play(column)
            won = any(all(stones.get(cell) == seat for cell in line) for line in lines)
            assert match.outcome == ((FIRST_WINS, SECOND_WINS)[seat] if won else DRAW if match.ply == 42 else PLAYING)


def test_tictactoe_counts_open_lines():
    game = load_game("tictactoe")
    assert [game.evaluate(game.rules, BoardMatch.after(game, m).state) for m in ("", "5", "1", "52")] == [0, -4, -3, 2]


@pytest.mark.parametrize("name", NAMES)
def test_openings_vary_and_never_end_the_game(name):
    game = load_game(name).with_rules({"opening": 7})
    matches = [BoardMatch(game, seed) for seed in range(60)]
    assert {match.outcome for match in matches} == {PLAYING}
    assert len({match.state for match in matches}) > 15
    assert BoardMatch(game, 5).moves == matches[5].moves
    assert BoardMatch(game.with_rules({"opening": 0}), 5).moves == []


@pytest.mark.parametrize("name", NAMES)
def test_every_move_can_be_clicked_and_read_back(name):
    game = load_game(name)
    match = BoardMatch(game, 3)
    spots = {shape.text for shape in game.picture(game.rules, match.state).shapes if isinstance(shape, Spot)}
    assert spots == set("".join(game.notation))
    assert BoardMatch.after(game, game.spell(match.moves)).state == match.state


@pytest.mark.parametrize("name", ["tictactoe", "connect4"])
def test_a_symmetry_shows_the_game_with_its_moves_renamed(name):
    game = load_game(name)
    for seed, (features, moves) in enumerate(game.symmetries * 5):
        match = BoardMatch(game, seed)
        seen = BoardMatch.after(game, [moves.index(move) for move in match.moves])
        assert seen.observe() == tuple(match.observe()[feature] for feature in features)
    assert len(set(game.symmetries)) == {"tictactoe": 7, "connect4": 1}[name]


def test_the_text_board_shows_the_first_player_as_x():
    assert BoardMatch.after(load_game("tictactoe"), "159").text().splitlines()[2] == ". . X    7 8 9"
    assert BoardMatch.after(load_game("connect4"), "121").text().splitlines()[-2] == "X O . . . . ."


@pytest.mark.parametrize(("moves", "cause"), [("55", "Move 2, '5', is not legal"), ("142536", "after the end")])
def test_a_wrong_move_is_named(moves, cause):
    with pytest.raises(UserError, match=cause):
        BoardMatch.after(load_game("tictactoe"), moves)


def test_resigning_loses():
    assert BoardMatch.after(load_game("tictactoe"), [4, RESIGN]).outcome == FIRST_WINS


class Floating(NamedTuple):
    x: float


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"state": Floating(1.0)}, "must be a class"),
        ({"rules": Floating(1.0)}, "opening"),
        ({"symmetries": [(range(18), [0] * 9)]}, "every move once"),
        ({"legal": max}, "`legal` must be a function"),
        ({"moves": 0}, "moves"),
        ({"notation": "123456788"}, "different names"),
    ],
)
def test_a_broken_contract_is_refused(change, cause):
    with pytest.raises(UserError, match=cause):
        replace(load_game("tictactoe"), **change)
