"""Games in Python on worker processes: the same results, clear failures, and no process left behind."""

import os
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from loopback import wait_until

import evo
from evo.engine.arena import Arena
from evo.engine.remote import handover
from evo.players.bots import Baseline, Bot, built_in_bots
from sims import user_code
from sims.catalog import load_game
from sims.errors import UserError

RANDOM, IDLE = Baseline(random=True), Baseline(random=False)
GAME = """
import enum, os, random, sys, time
from dataclasses import dataclass
import numpy as np
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame

class Pull(enum.Enum):
    REST = "rest"
    HARD = "hard"

@dataclass
class Rope:
    x: float
    seed: int
    t: int = 0

@dataclass
class Sight:
    x: float

def step(rules, rope, first, second):
    rope.x += 0.2 * ((first is Pull.HARD) - (second is Pull.HARD)) + random.gauss(0, 0.1) + np.random.normal(0, 0.1)
    rope.t += 1
    if rope.seed == 7:
        os._exit(3)
    if rope.seed == 8:
        return {}[rope.t]
    while rope.seed == 9:
        print("hanging", flush=True), time.sleep(1000)
    return rope

def moody(obs, memory):
    memory[0] += random.random()
    return Pull.HARD if memory[0] % 2 < 1 else Pull.REST

GAME = RealTimeGame(
    name="rope", state=Rope, observation=Sight, buttons=Pull, step=step, bots={"moody": moody},
    start=lambda rules, seed: Rope(random.uniform(-1, 1), seed),
    observe=lambda rules, rope, seat: Sight(rope.x * (1 - 2 * seat)),
    outcome=lambda rules, rope: PLAYING if rope.t < 11 else FIRST_WINS if rope.x > 0 else SECOND_WINS,
    margin=lambda rules, rope: rope.x,
)
"""


def line_of(text):
    return GAME[: GAME.index(text)].count("\n") + 1


def workers_of(process=None):
    return [child for child in psutil.Process(process).children() if "remote.serving" in " ".join(child.cmdline())]


def margins(arena, player, seeds=range(10, 20)):
    return arena.play([player], [RANDOM], np.array(seeds)).margins.tolist()


@pytest.fixture
def game(here, monkeypatch):
    monkeypatch.setattr(handover, "START_SECONDS", 0)
    Path("rope.py").write_text(GAME)
    return load_game("rope.py")


def test_workers_give_the_local_results_and_name_what_fails(game, monkeypatch):
    monkeypatch.setenv(user_code.HANG_VARIABLE, "0.5")
    game = replace(game, margin=lambda rules, rope: 2 * rope.x)
    moody = built_in_bots(game)["moody"]
    with Arena(game, 1) as here, Arena(game, 2) as arena:
        assert margins(arena, moody) == margins(here, moody)
        assert len(workers_of()) == 2
        with pytest.raises(UserError, match=rf"seed 8, .*rope\.py, line {line_of('{}[rope.t]')}: KeyError"):
            margins(arena, IDLE, [8])
        with pytest.raises(UserError, match=rf"seed 9, .* hangs: .*rope\.py, line {line_of('time.sleep')}"):
            margins(arena, IDLE, [9])
        with pytest.raises(UserError, match="died on the same matches, with status 3"):
            margins(arena, IDLE, [7])
    assert not workers_of()


def test_the_digest_holds_when_workers_take_over_and_one_is_killed(game, monkeypatch):
    def upset(report):
        assert len(workers_of()) == 2
        workers_of()[0].kill()

    def in_mid_generation(engine, function, tasks, calls=[], mapped=handover.HandoverEngine.map):  # noqa: B006
        calls.append(None)
        monkeypatch.setattr(handover, "START_SECONDS", 0 if len(calls) > 2 else 1e9)
        return mapped(engine, function, tasks)

    settings = {"ppo.matches": 48, "ppo.decisions": 4, "ppo.updates": 2, "ppo.pairs": 2, "ppo.pool_share": 0.6}
    options = {"game": game, "seed": 1, "generations": 2, "settings": settings, "opponents": ["moody"]}
    monkeypatch.setattr(handover, "START_SECONDS", 1e9)
    monkeypatch.setattr(handover.HandoverEngine, "map", in_mid_generation)
    apart = evo.train(out="apart", workers=2, callback=lambda r: r.generation == 1 and upset(r), **options)
    assert apart.digest == evo.train(out="alone", workers=1, **options).digest


def test_what_cannot_be_sent_is_played_here(game, caplog):
    lock = threading.Lock()
    game = replace(game, margin=lambda rules, rope: rope.x + lock.locked())
    with Arena(game, 1) as here, Arena(game, 2) as arena:
        assert margins(arena, RANDOM) == margins(here, RANDOM)
    assert "on one core" in caplog.text


def test_a_changed_global_is_not_lost_on_the_way(game, here, monkeypatch, caplog):
    Path("gale.py").write_text("WIND = 0\ndef observe(rules, rope, seat): return (rope.x + WIND,)")
    monkeypatch.syspath_prepend(here)
    import gale

    gale.WIND = 1
    with Arena(replace(game, observe=gale.observe, observation=tuple), 2) as arena:
        margins(arena, RANDOM, [1])
    assert "plays differently in a new process" in caplog.text


def test_a_script_without_a_guard_is_killed_and_leaves_no_process(here):
    script = """
from evo.engine.arena import Arena
from evo.engine.remote import handover
from evo.players.bots import built_in_bots
handover.START_SECONDS, bots = 0, [built_in_bots(GAME)["moody"]]
print(Arena(GAME, 1).play(bots, bots, [1]).margins.tolist(), flush=True)
print((arena := Arena(GAME, 2)).play(bots, bots, [1]).margins.tolist(), flush=True)
arena.play(bots, bots, [9])
"""
    Path("script.py").write_text(GAME + script)
    environment = os.environ | {"PYTHONPATH": str(Path(evo.__file__).parents[1])}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "script.py"], env=environment, **pipes) as parent:
        try:
            assert parent.stdout.readline() == parent.stdout.readline()
            assert parent.stdout.readline() == "hanging\n"
            (worker,) = workers_of(parent.pid)
        finally:
            parent.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, seconds=10)


def spin(obs):
    while True:
        pass


def nap(obs):
    threading.Event().wait()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setenv(user_code.HANG_VARIABLE, "0.3")
    monkeypatch.setattr(user_code, "_guard", user_code._Guard())


@pytest.mark.parametrize("bot", [spin, nap])
def test_a_bot_that_hangs_is_named_and_the_arena_goes_on(impatient, monkeypatch, bot):
    monkeypatch.setattr("evo.engine.controllers.choice.compiled_bot", lambda *_: [])
    with Arena(load_game("pushoff"), 2) as arena:
        before = arena.play([RANDOM], [IDLE], np.arange(3)).steps.tolist()
        with pytest.raises(UserError, match=r"A bot hangs.*test_processes\.py, line \d+.*seed 5"):
            arena.play([Bot(bot)], [IDLE], np.array([5]))
        assert arena.play([RANDOM], [IDLE], np.arange(3)).steps.tolist() == before
    # `check` and debuggers trace. That once spun for ever beside a thread that was left behind.
    called, tracer = [], sys.gettrace()
    sys.settrace(lambda frame, *_: called.append(frame.f_code.co_name))
    line_of("def step")
    sys.settrace(tracer)
    assert "line_of" in called


def test_a_hang_in_training_leaves_the_last_save(game, impatient, monkeypatch):
    monkeypatch.setattr("evo.training.loop.SECONDS_BETWEEN_SAVES", 0)
    hung = threading.Event()
    game = replace(game, outcome=lambda rules, rope: nap(0) if hung.is_set() else 3 * (rope.t > 3))
    settings = {"ppo.matches": 16, "ppo.decisions": 4, "ppo.updates": 1, "ppo.pairs": 2}
    with pytest.raises(UserError, match="the game rope hangs"):
        evo.train(game=game, out="run", workers=1, settings=settings, generations=3, callback=lambda _: hung.set())
    assert evo.info("run").generation == 1
