import csv
from pathlib import Path

import pytest

import evo
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS
from sims.float32 import records
from sims.games.volley import GAME
from sims.games.volley.rules import Body, State
from sims.match import PlainMatch
from sims.shapes import Burst, Text

NOTHING = (False, False, False)


def numbers(row, prefix, names):
    return [float(row[prefix + name]) for name in names]


def test_single_steps_match_slimevolleygym():
    """experiments/volley_steps.py recorded these from the real package."""
    with (Path(__file__).parents[2] / "data" / "volley_steps.csv").open() as file:
        rows = list(csv.DictReader(file))
    fields, match = list(records.flatten(records.blank(State)))[:-1], PlainMatch(GAME, 0)
    assert len({row["kind"] for row in rows}) == 10
    for row in rows:
        match.state = records.build(State, iter([*numbers(row, "", fields), 0]))
        match.step(*(numbers(row, seat, GAME.buttons._fields) for seat in ("first.", "second.")))
        compared = [name for name in fields if not (row["kind"] == "point" and name.startswith("ball.v"))]
        ours = records.flatten(match.state)
        assert [ours[name] for name in compared] == pytest.approx(numbers(row, "next.", compared), abs=1e-4), row
        for seat, prefix in enumerate(("first.sees.", "second.sees.") if row["kind"] != "point" else ()):
            assert match.observe(seat) == pytest.approx(numbers(row, prefix, GAME.observation._fields), abs=1e-4)


def test_serves_fill_their_range():
    balls = [PlainMatch(GAME, seed).state.ball for seed in range(200)]
    assert {(ball.x, ball.y) for ball in balls} == {(0, 12)}
    assert -20 <= min(ball.vx for ball in balls) < -19 and 19 < max(ball.vx for ball in balls) <= 20
    assert 10 <= min(ball.vy for ball in balls) < 11 and 24 < max(ball.vy for ball in balls) <= 25


@pytest.mark.parametrize(
    ("points", "t", "ball_x", "outcome"),
    [
        ((3, 0), 0, 5, PLAYING),
        ((4, 4), 0, 5, FIRST_WINS),
        ((0, 4), 0, -5, SECOND_WINS),
        ((2, 0), 2999, -5, FIRST_WINS),
        ((1, 0), 2999, -5, DRAW),
    ],
)
def test_a_match_ends_at_five_points_or_at_the_time_limit(points, t, ball_x, outcome):
    match = PlainMatch(GAME, 0)
    before = records.narrowed(State(*match.state[:2], Body(ball_x, 2.1, 0, -10), *points, 0, t, 0))
    match.state = before
    match.step(NOTHING, NOTHING)
    assert match.outcome == outcome
    assert match.state.ball[2:] != PlainMatch(GAME, 0).state.ball[2:], "each serve is new"
    shapes = GAME.picture(GAME.rules, match.state, before).shapes
    assert [int(shape.text) for shape in shapes if isinstance(shape, Text)] == list(match.state[3:5])
    assert any(isinstance(shape, Burst) for shape in shapes)


def test_a_wide_miss_costs_more_than_a_near_one():
    match = PlainMatch(GAME, 0)
    match.state = match.state._replace(ball=records.narrowed(Body(-4, 2.1, 0, -10)), wait=0)
    match.step(NOTHING, NOTHING)
    assert [GAME.reward(GAME.rules, match.state, seat) for seat in (0, 1)] == pytest.approx([-1.4, 1.4])


def test_the_hand_written_bot_returns_the_ball():
    (result,) = evo.evaluate("returner", "idle", game="volley", matches=32, workers=1)
    assert result.wins == 32 and result.margin > 4


def test_the_handicap_slows_the_second_slime_alone():
    forward, rules = (True, False, False), GAME.rules._replace(handicap=0.4)
    after = GAME.step(rules, GAME.start(rules, 0), GAME.buttons(*forward), GAME.buttons(*forward))
    assert (after.first.vx, after.second.vx) == pytest.approx((17.5, -10.5))


def test_practice_starts_are_rallies_with_each_slime_on_its_own_half():
    states = [GAME.practice(GAME.rules, seed) for seed in range(200)]
    assert all(-22.5 <= state.first.x <= -2 and 2 <= state.second.x <= 22.5 for state in states)
    assert all(state.wait == 0 and state.ball.y > 4 for state in states)
    assert 70 < sum(state.ball.x > 0 for state in states) < 130
