"""Games in ordinary Python: the arena plays them as they are written, whatever else goes on in the process."""

import random
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest

from evo.engine.arena import Arena
from evo.engine.batch import Batch
from evo.engine.duel import Duel
from evo.players.bots import Baseline, Bot, built_in_bots, load_bot
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame
from sims.catalog import load_game
from sims.errors import UserError

EXAMPLES = Path(__file__).parents[3] / "examples"
RANDOM, IDLE = Baseline(random=True), Baseline(random=False)


@dataclass
class Rope:
    x: float
    t: int = 0
    gusts: list = field(default_factory=list)


@dataclass
class Sight:
    x: float
    marks: list[float]


@dataclass
class Pull:
    hard: bool
    lean: float


def start(rules, seed):
    return Rope(random.uniform(-1, 1))


def observe(rules, rope, seat):
    return Sight(rope.x * (1 - 2 * seat), [rope.t, 0])


def step(rules, rope, first, second):
    rope.x += 0.1 * (first.hard - second.hard) + 0.1 * (first.lean - second.lean)
    rope.t += 1
    return rope


def outcome(rules, rope):
    return FIRST_WINS if rope.x > 2 else SECOND_WINS if rope.x < -2 else DRAW if rope.t == 40 else PLAYING


def windy_step(rules, rope, first, second):
    """It first draws in the middle of a match."""
    if rope.t > 5:
        rope.gusts.append(random.gauss(0, 0.3) + np.random.normal(0, 0.3))
        rope.x += rope.gusts[-1]
    return step(rules, rope, first, second)


def foggy_observe(rules, rope, seat):
    return Sight(rope.x * (1 - 2 * seat) + np.random.rand(), [rope.t, random.random()])


def gambler(obs):
    return Pull(random.random() < 0.5 + obs.x, np.random.uniform(-1, 1))


ROPE = RealTimeGame(
    name="rope", state=Rope, observation=Sight, buttons=Pull, start=start, observe=observe, step=step, outcome=outcome,
    margin=lambda rules, rope: rope.x,
)  # fmt: skip
WINDY = replace(ROPE, step=windy_step)
FOGGY = replace(WINDY, observe=foggy_observe)


def play(game, player=RANDOM, opponent=IDLE, seeds=range(20), workers=1):
    with Arena(game, workers) as arena:
        return arena.play([player], [opponent], np.array(seeds))


@pytest.mark.parametrize("name", ["tanks", "hockey", "footsies"])
def test_a_match_is_what_the_games_own_functions_make_of_its_controls(name):
    game = load_game(EXAMPLES / f"{name}.py")
    bot = list(built_in_bots(game).values())[-1]
    duel, state = Duel(game, bot, RANDOM, 3), game.start(game.rules, 3)
    for moment in duel.trace():
        assert moment.state == state
        state = game.step(game.rules, state, *moment.buttons)
    assert (duel.state, duel.outcome) == (state, game.outcome(game.rules, state))
    assert play(game, bot, RANDOM, [3]).steps[0, 0, 0, 0] == duel.steps


@pytest.mark.parametrize("game", [ROPE, WINDY, FOGGY])
@pytest.mark.parametrize("players", [(RANDOM, IDLE), (Bot(gambler), Bot(gambler))])
def test_draws_belong_to_their_match(game, players):
    random.seed(1), np.random.seed(1)
    together = play(game, *players).margins[0, 0]
    assert (random.random(), np.random.rand()) == (random.Random(1).random(), np.random.RandomState(1).rand())
    assert len(set(together[:, 0])) == len(together)
    for seed, seat in ((0, 0), (7, 1), (19, 0)):
        duel = Duel(game, *players[:: 1 - 2 * seat], seed)
        while duel.outcome == PLAYING:
            duel.step(), duel.observe(0), duel.margin, random.random(), np.random.rand()
        assert duel.margin * (1 - 2 * seat) == together[seed, seat]


def test_a_bots_draws_leave_the_games_alone():
    gusts = []
    for player in (IDLE, Bot(gambler)):
        duel = Duel(WINDY, player, IDLE, 4)
        for _ in range(8):
            duel.step()
        gusts.append(duel.state.gusts)
    assert gusts[0] == gusts[1] != []


@pytest.mark.parametrize("game", [ROPE, replace(ROPE, observe=foggy_observe), load_game(EXAMPLES / "footsies.py")])
def test_a_snapshot_goes_on_in_other_memory(game):
    def advance(batch, steps):
        for _ in range(steps):
            batch.decide(0), batch.decide(1), batch.step(np.zeros(5, np.int32))

    original, copy = (Batch(game, 5, (RANDOM, RANDOM)) for _ in range(2))
    original.reset(range(5), [0, 1, 0, 1, 0])
    advance(original, 4)
    original.reset(9, 1, np.arange(5) == 2)
    advance(original, 2)
    copy.reset(0)
    copy._rows[:], copy._over[:] = original._rows, original._over
    copy.backend.restore(copy._rows[0], original.backend.snapshot(original._rows[0]))
    advance(original, 3), advance(copy, 3)
    assert [copy.state(match) for match in range(5)] == [original.state(match) for match in range(5)]


def late(function, wrong):
    return lambda rules, rope, *rest: wrong(rope) if rope.t >= 9 else function(rules, rope, *rest)


@pytest.mark.parametrize(
    ("role", "wrong", "message"),
    [
        ("step", lambda rope: {}[rope.t], r"in `step`: .*test_python_games.py, line \d+: KeyError"),
        ("step", lambda rope: None, "from `step` None"),
        ("observe", lambda rope: Sight(float("nan"), [0, 0]), "`observe` a value that is not finite: x is nan"),
        ("observe", lambda rope: Sight(0, [0, 1e60]), r"not finite: marks.1 is 1e\+60"),
        ("observe", lambda rope: Sight(None, [0, 0]), "x is None"),
        ("observe", lambda rope: Sight(0, [0]), "`observe` an observation whose 'marks' has 1 items, and had 2"),
        ("observe", lambda rope: 3, "`observe` 3, which does not fit Sight"),
        ("outcome", lambda rope: False, "from `outcome` False"),
        ("outcome", lambda rope: 4, "from `outcome` 4"),
        ("margin", lambda rope: float("inf"), "`margin` a value that is not finite: inf"),
        ("reward", lambda rope: float("nan"), "`reward` a value that is not finite: nan"),
    ],
)
def test_a_fault_names_the_function_and_the_seed(role, wrong, message):
    game = replace(ROPE, **{role: late(getattr(ROPE, role), wrong)})
    with pytest.raises(UserError, match=f"seed 17, .*{message}"):
        play(game, IDLE, seeds=[17])


def test_a_state_that_cannot_be_copied_whole():
    game = replace(ROPE, start=lambda rules, seed: Rope(0, 0, [threading.Lock()]))
    assert [moment.state.t for moment in Duel(game, IDLE, IDLE, 0).trace()] == list(range(40))


def test_the_final_hash_covers_what_nobody_sees_but_not_the_time():
    def words(hidden):
        duel = Duel(replace(ROPE, start=lambda rules, seed: Rope(0, 0, [{hidden}, time.time_ns()])), IDLE, IDLE, 0)
        duel.trace()
        return duel.state_words.tolist()

    assert words("a") == words("a") != words("b")


COUNTERS = {
    "global": "n = 0\ndef act(obs):\n    global n\n    n = n + 1 if obs.marks[0] else 0\n    return n > 9, 0",
    "list": "n = [0]\ndef act(obs):\n    n[0] = n[0] + 1 if obs.marks[0] else 0\n    return n[0] > 9, 0",
    "default": "def act(obs, n=[0]):\n    n[0] = n[0] + 1 if obs.marks[0] else 0\n    return n[0] > 9, 0",
    "class": "class C: n = [0]\ndef act(o):\n    C.n[0] = C.n[0] + 1 if o.marks[0] else 0\n    return C.n[0] > 9, 0",
    "attribute": "def act(obs):\n    act.n = act.n + 1 if obs.marks[0] else 0\n    return act.n > 9, 0",
    "object": "class B:\n    n = 0\n    def __call__(self, o):\n        self.n = self.n + 1 if o.marks[0] else 0\n"
    "        return self.n > 9, 0\nact = B()",
    "closure": "def make(n):\n    def act(o):\n        nonlocal n\n        n = n + 1 if o.marks[0] else 0\n"
    "        return n > 9, 0\n    return act\nact = make(0)",
    "helper": "n = [0]\ndef f(t): n[0] = n[0] + 1 if t else 0; return n[0]\nact = lambda o: (f(o.marks[0]) > 9, 0)",
}


@pytest.mark.parametrize("kind", COUNTERS)
def test_a_bot_that_keeps_state_plays_one_match_at_a_time(kind):
    exec(COUNTERS[kind], namespace := {"__name__": "bot"})
    stateless = Bot(lambda obs: (obs.marks[0] > 9, 0))
    assert stateless.is_stateless and Bot(gambler).is_stateless
    assert np.array_equal(*(play(ROPE, bot).margins for bot in (Bot(namespace["act"]), stateless)))


@pytest.mark.parametrize("kind", COUNTERS)
def test_matches_side_by_side_each_have_a_copy_of_a_bots_state(kind):
    """Training steps its matches so, whoever the opponent is."""
    exec(COUNTERS[kind], namespace := {"__name__": "bot"})
    batch, controls = Batch(ROPE, 3, (Bot(namespace["act"]), IDLE)), np.empty((3, 2))
    batch.reset([0, 1, 2])
    pulled = []
    for _ in range(12):
        batch.decide(0, controls)
        batch.step(np.empty(3, np.int32))
        pulled.append(controls[:, 0].tolist())
    assert pulled == [[0, 0, 0]] * 10 + [[1, 1, 1]] * 2


def test_a_bot_file_that_meets_itself_does_not_share_its_state_between_the_seats(tmp_path):
    (tmp_path / "bot.py").write_text(COUNTERS["global"])
    bot = load_bot(tmp_path / "bot.py")
    pulled = [[each.hard for each in moment.buttons] for moment in Duel(ROPE, bot, bot, 0).trace()[:12]]
    assert pulled == [[False, False]] * 10 + [[True, True]] * 2
