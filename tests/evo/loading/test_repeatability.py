"""A game that depends on more than its seed and its controls is refused, with the line that is to blame."""

import time

import pytest

from evo.loading.repeatability import NotRepeatable, check_repeatable
from sims.catalog import load_game

HEAD = """
import datetime, random, secrets, time
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple
import numpy as np
from sims import DRAW, FIRST_WINS, PLAYING, BoardGame, RealTimeGame
{top}

@dataclass
class State:
    t: int = 0
    x: float = 0
    note: object = None

class Seen(NamedTuple):
    x: float

class Keys(NamedTuple):
    go: bool

def start(rules, seed=0):
    s = State()
    {start}
    return s

def advance(s, go):
    s.t += 1
    {step}
    return s

def observe(rules, s, seat):
    return Seen(s.x)

def outcome(rules, s):
    return PLAYING if s.t < 30 else FIRST_WINS if s.x > 0 else DRAW

common = dict(name="tiny", state=State, observation=Seen, start=start, observe=observe, outcome=outcome)
"""
KINDS = {
    "real time": "GAME = RealTimeGame(buttons=Keys, step=lambda r, s, a, b: advance(s, a.go), **common)",
    "turns": "GAME = BoardGame(moves=2, legal=lambda r, s, m: True, play=lambda r, s, m: advance(s, m), **common)",
}


def game_with(here, kind, top, start, step):
    (here / "game.py").write_text(HEAD.format(top=top, start=start or "pass", step=step) + KINDS[kind])
    return load_game(here / "game.py")


@pytest.mark.parametrize(
    ("kind", "top", "start", "step", "cause", "line"),
    [
        ("real time", "P = [0]", "P[0] = 0", "P[0] += go; s.x = P[0]", "share 'P'", "P = [0]"),
        ("turns", "P = [0]", "P[0] = 0", "P[0] += go; s.x = P[0]", "share 'P'", "P = [0]"),
        ("real time", "class Ball:\n    made = 0", "Ball.made += 1", "s.x = Ball.made", "'Ball.made'", "made = 0"),
        ("real time", "def n(seen=[]): seen.append(1); return len(seen)", "", "s.x = n()", "share 'n'", "def n("),
        ("real time", "", "s.note = time.time()", "s.x += time.time() - s.note > 60", "time.time", "s.note ="),
        ("turns", "", "s.note = perf_counter()", "s.x += perf_counter() > s.note + 9", "perf_counter", "s.note ="),
        ("real time", "import pygame", "", "s.x += pygame.time.get_ticks() > 90_000", "get_ticks", "s.x +="),
        ("real time", "import pygame; C = pygame.time.Clock()", "", "s.x += C.tick() > 99", "Clock.tick", "s.x +="),
        ("real time", "", "", "s.x = datetime.datetime.now().minute", "datetime.now", "s.x ="),
        ("turns", "", "", "s.x += secrets.randbelow(9)", "entropy", "s.x +="),
        ("real time", "WIND = secrets.randbits(20)", "", "s.x += WIND", "'WIND' differs each time", "WIND ="),
    ],
)
def test_the_cause_is_named_at_its_line(here, kind, top, start, step, cause, line):
    real = time.time
    with pytest.raises(NotRepeatable, match=cause) as refusal:
        check_repeatable(game_with(here, kind, top, start, step))
    assert line in (here / "game.py").read_text().splitlines()[refusal.value.line - 1]
    assert time.time is real


@pytest.mark.parametrize(
    ("top", "step", "clocks"),
    [
        ("RNG = np.random.default_rng()", "s.x += random.random() + np.random.rand() + RNG.normal()", []),
        ("CACHE = {}", "s.x += CACHE.setdefault(s.t, s.t**2) * go; print(s)", []),
        ("", "s.note = time.time(); s.x += go", ["time.time"]),
        ("", "s.x = 1 / (9 - s.t)", []),
    ],
)
def test_seeded_chance_a_cache_a_time_stamp_and_an_error_pass(here, capsys, top, step, clocks):
    assert [each.function for each in check_repeatable(game_with(here, "real time", top, "", step))] == clocks
    assert not capsys.readouterr().out
