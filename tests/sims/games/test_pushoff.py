import csv
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evo.engine.duel import Duel
from evo.engine.layout import layout_of
from sims.contract import in_float32
from sims.float32 import records
from sims.game import DRAW, FIRST_WINS, PLAYING, SECOND_WINS
from sims.games.pushoff import GAME
from sims.games.pushoff.rules import Ball, Buttons, State, collide, move
from sims.match import PlainMatch

RULES = records.narrowed(GAME.rules)
NOTHING = (False,) * 4


def stepped(state, first, second):
    match = PlainMatch(GAME, 0)
    match.state = records.narrowed(state)
    match.step(first, second)
    return match.state


def stepped_compiled(state, first, second):
    duel = Duel(GAME, None, None, 0)
    duel._batch._words[0, layout_of(GAME).state :] = records.to_words(records.narrowed(state))[:, None]
    duel.step(first, second)
    return duel.state


def test_600_steps_of_the_independent_implementation_plain_and_compiled():
    with (Path(__file__).parents[2] / "data" / "pushoff_steps.csv").open() as file:
        rows = [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]
    assert len(rows) == 600
    for row in rows:
        state = State(*(Ball(*(row[f"{ball}_{field}"] for field in Ball._fields)) for ball in "ab"), int(row["t"]))
        buttons = [[row[f"{ball}_{button}"] for button in Buttons._fields] for ball in "ab"]
        expected = [row[f"next_{ball}_{field}"] for ball in "ab" for field in Ball._fields]
        plain = stepped(state, *buttons)
        assert [*plain.first, *plain.second] == pytest.approx(expected, abs=1e-4, rel=0)
        assert records.to_words(stepped_compiled(state, *buttons)).tolist() == records.to_words(plain).tolist()


def test_starts_fill_the_stated_ranges_evenly_and_independently():
    states = [PlainMatch(GAME, seed).state for seed in range(1000)]
    assert {(*state.first[2:], *state.second[2:], state.t) for state in states} == {(0, 0, 1, 0, 0, 1, 0)}
    places = np.array([(-s.first.x, s.second.x, s.first.y, s.second.y) for s in states])
    shares = (places - [1.5, 1.5, 0.5, 0.5]) / [2.5, 2.5, 2, 2]
    assert shares.min() >= 0 and shares.max() < 1
    # Kolmogorov's distance, at the 0.1 % level.
    assert np.abs(np.sort(shares, axis=0) - np.linspace(0, 1, 1000)[:, None]).max() < 1.95 / math.sqrt(1000)
    assert np.abs(np.corrcoef(shares.T) - np.eye(4)).max() < 0.11


@pytest.mark.parametrize(("t", "width"), [(0, 4), (300, 4), (525, 2), (750, 0), (899, 0)])
def test_each_player_sees_itself_first_and_the_shrinking_platform(t, width):
    state = records.narrowed(State(Ball(1, 2, 3, 4, 0.5), Ball(-6, 7, 8, 9, 0.25), t))
    first, second = (in_float32(GAME.observe)(RULES, state, seat) for seat in (0, 1))
    assert " ".join(first._fields) == "x y vx vy energy foe_x foe_y foe_vx foe_vy foe_energy half_width dx dy"
    assert first == pytest.approx((1, 2, 3, 4, 0.5, -6, 7, 8, 9, 0.25, width, -7, 5), abs=1e-6)
    assert second == pytest.approx((-6, 7, 8, 9, 0.25, 1, 2, 3, 4, 0.5, width, 7, -5), abs=1e-6)


@pytest.mark.parametrize(
    ("first_y", "second_y", "t", "outcome"),
    [
        (-4, -4, 899, PLAYING), (0, -4.01, 5, FIRST_WINS), (-4.01, 0, 5, SECOND_WINS), (-5, -6, 5, DRAW),
        (0, 0, 900, DRAW), (0, -5, 900, FIRST_WINS),
    ],
)  # fmt: skip
def test_outcome(first_y, second_y, t, outcome):
    assert GAME.outcome(GAME.rules, State(Ball(0, first_y, 0, 0, 1), Ball(2, second_y, 0, 0, 1), t)) == outcome


def between(low, high):
    return st.floats(low, high, width=32, allow_subnormal=False)


balls = st.builds(Ball, between(-5, 5), between(-3, 4), between(-12, 12), between(-12, 12), between(0, 1))
buttons = st.builds(Buttons, *[st.booleans()] * 4)


@st.composite
def states(draw):
    """The second ball is near the first, so that many steps have a hit."""
    first, second = draw(balls), draw(balls)
    second = second._replace(x=first.x + draw(between(-1.5, 1.5)), y=first.y + draw(between(-1.5, 1.5)))
    return records.narrowed(State(first, second, draw(st.integers(0, 899))))


@settings(max_examples=120)
@given(states(), buttons, buttons)
def test_a_step_favours_neither_seat_nor_side_and_keeps_its_bounds(state, first, second):
    def mirrored(state):
        return State(*(ball._replace(x=-ball.x, vx=-ball.vx) for ball in state[:2]), state.t)

    after = stepped(state, first, second)
    assert stepped(State(state.second, state.first, state.t), second, first) == (after.second, after.first, after.t)
    swapped = (Buttons(b.right, b.left, b.boost, b.dive) for b in (first, second))
    assert stepped(mirrored(state), *swapped) == mirrored(after)
    width = max(0, 4 - 4 / 450 * max(0, state.t - 300))
    for ball in after[:2]:
        assert np.isfinite(ball).all() and 0 <= ball.energy <= 1
        distance = math.hypot(max(abs(ball.x) - width, 0), ball.y + 0.5)
        assert distance > 1 - 1e-4 or distance < 1e-6  # Only a centre on the axis has no way out.


@given(states())
def test_a_hit_keeps_momentum_and_the_centre_of_mass_and_parts_the_balls(state):
    first, second = in_float32(collide)(RULES, state.first, state.second)
    assert np.add(first, second) == pytest.approx(np.add(state.first, state.second), abs=1e-4)
    if math.dist(state.first[:2], state.second[:2]) > 1e-3:
        assert math.dist(first[:2], second[:2]) > 1 - 1e-4


@given(balls, buttons)
def test_moving_obeys_the_speed_limit_and_pays_for_boost(ball, pressed):
    after = in_float32(move)(RULES, records.narrowed(ball), pressed)
    assert max(abs(after.vx), abs(after.vy)) <= 12
    boosted = pressed.boost and ball.energy >= 1 / 32
    assert after.energy == pytest.approx(ball.energy - 1 / 32 if boosted else min(1, ball.energy + 1 / 256), abs=1e-6)


def test_idle_balls_come_to_rest_on_the_platform():
    duel = Duel(GAME, None, None, 3)
    start = duel.state
    for _ in range(150):
        duel.step(NOTHING, NOTHING)
    assert (duel.state.first.x, duel.state.second.x) == (start.first.x, start.second.x)
    assert (duel.state.first.y, duel.state.second.y) == pytest.approx((0.5, 0.5), abs=1e-3)
