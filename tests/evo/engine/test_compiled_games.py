"""A compiled game plays as its plain Python does. All the numbers here are exact in float32."""

import enum
import math
import platform
from typing import NamedTuple

import numpy as np
import pytest

import evo
from evo.engine.batch import Batch
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame
from sims.errors import UserError


class Move(enum.Enum):
    WAIT = "wait"
    NORTH = "north"
    EAST = "east"
    SOUTH = "south"
    WEST = "west"


class Stance(enum.IntEnum):
    LOW = 5
    HIGH = 2


class Frames(NamedTuple):
    reach: float
    recovery: int


class Rules(NamedTuple):
    fault: int = 0


class Dart(NamedTuple):
    x: float = 0
    life: int = 0


class State(NamedTuple):
    x: int
    y: int
    aim: float
    stance: Stance
    moves: tuple[Move, ...]
    darts: tuple[Dart, ...]
    t: int


class MouseSees(NamedTuple):
    walls: tuple[bool, ...]
    last: Move
    near: float


class CatSees(NamedTuple):
    stance: Stance
    newest: Dart
    flying: int
    noise: tuple[float, ...]


class CatDoes(NamedTuple):
    aim: float
    stance: Stance
    throw: bool


MAP = ["#######", "#..#..#", "#.....#", "#.#...#", "#######"]
STEPS = {Move.WAIT: (0, 0), Move.NORTH: (0, -1), Move.EAST: (1, 0), Move.SOUTH: (0, 1), Move.WEST: (-1, 0)}
FRAMES = {Stance.LOW: Frames(0.5, 4), Stance.HIGH: Frames(0.25, 7)}
NOISE = np.arange(70, dtype=np.float32).reshape(35, 2) / 4
DARTS = 3


def start(rules, seed):
    return State(1 + seed % 5, 2, 3, Stance.LOW, (Move.WAIT, Move.WAIT), tuple(Dart() for _ in range(DARTS)), 0)


def observe(rules, state, seat):
    if seat == 0:
        walls = tuple(MAP[state.y + dy][state.x + dx] == "#" for dx, dy in ((0, -1), (1, 0), (0, 1), (-1, 0)))
        near = min((abs(dart.x - state.x) for dart in state.darts if dart.life), default=9)
        return MouseSees(walls, state.moves[-1], near + (math.inf if rules.fault == 1 and state.t > 2 else 0))
    noise = tuple(NOISE[i, state.t % 2] for i in range(35))
    return CatSees(state.stance, state.darts[state.t % DARTS], sum(dart.life > 0 for dart in state.darts), noise)


def step(rules, state, move, cat):
    dx, dy = STEPS[move]
    free = MAP[state.y + dy + 9 * (rules.fault == 2)][state.x + dx] != "#" and move is not state.moves[0]
    thrown = Dart(state.aim, FRAMES[cat.stance].recovery)
    darts = tuple(
        thrown if cat.throw and slot == state.t % DARTS else dart._replace(life=max(dart.life - 1, 0))
        for slot, dart in enumerate(state.darts)
    )
    x, y = state.x + dx * free, state.y + dy * free
    return State(x, y, state.aim + cat.aim, cat.stance, (*state.moves[1:], move), darts, state.t + 1)


def outcome(rules, state):
    if any(dart.life == 1 and abs(dart.x - state.x) < FRAMES[state.stance].reach for dart in state.darts):
        return SECOND_WINS
    if rules.fault == 3 and state.t == 2:
        return state.x > 0
    return PLAYING if state.t < 30 else FIRST_WINS if state.y == 1 else DRAW


def reward(rules, state, seat):
    return math.inf if rules.fault == 4 else state.x + seat


GAME = RealTimeGame(
    float32=True,
    name="darts", rules=Rules(), state=State, observation=(MouseSees, CatSees), buttons=(Move, CatDoes),
    start=start, observe=observe, step=step, outcome=outcome, reward=reward, symmetric=False,
)  # fmt: skip


def test_enums_tables_generators_and_two_seats_play_as_in_python():
    rng, size = np.random.default_rng(0), 40
    batch, outcomes, seen = Batch(GAME, size), np.zeros(size, np.int32), np.zeros((2, size, 39), np.float32)
    assert not batch.backend.holds_gil
    batch.reset(np.arange(size))
    states, over = [start(GAME.rules, seed) for seed in range(size)], np.zeros(size, bool)
    while not over.all():
        controls = (
            rng.integers(5, size=(size, 1)),
            np.c_[rng.integers(-4, 5, size) / 4, rng.integers(2, size=(size, 2))],
        )
        for seat in range(2):
            batch.act(seat, controls[seat])
        batch.step(outcomes)
        for seat in range(2):
            batch.observe(seat, seen[seat])
        for match in np.flatnonzero(~over):
            pressed = (own.build(numbers[match]) for own, numbers in zip(GAME.controls, controls, strict=True))
            state = states[match] = step(GAME.rules, states[match], *pressed)
            assert (batch.state(match), outcomes[match]) == (state, outcome(GAME.rules, state))
            for seat, own in enumerate(GAME.observations):
                assert list(seen[seat, match, : len(own)]) == own.flatten(observe(GAME.rules, state, seat))
        over = outcomes != PLAYING
    assert set(outcomes) == {FIRST_WINS, SECOND_WINS, DRAW}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (1, "got from `observe` a value that is not finite: near is inf"),
        (2, r"test_compiled_games.py, line \d+: IndexError"),
        (3, "got the bool True from `outcome`"),
        (4, "got from `reward` a value that is not finite"),
    ],
)
def test_a_fault_names_its_function_and_seed(fault, cause):
    batch = Batch(GAME.with_rules({"fault": fault}), 1)
    batch.reset(77)
    with pytest.raises(UserError, match=f"with seed 77, the game darts .*{cause}"):
        for _ in range(30):
            batch.step(np.zeros(1, np.int32))


def test_check_finds_it_in_lanes(monkeypatch):
    monkeypatch.setattr("evo.authoring.sampling.MAX_STEPS", 100)
    monkeypatch.setattr("evo.authoring.checks._play_many", lambda *_: None)  # That would compile two networks.
    checkup = evo.check(GAME)
    assert {each.kind for each in checkup.findings} <= {"scale"}
    assert checkup.engine == "lanes" or platform.machine().lower() not in ("x86_64", "amd64")
