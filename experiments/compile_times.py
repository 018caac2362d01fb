"""Seconds for a first command with an empty compile cache, and the speed of the compiled tanks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TANKS = str(Path(__file__).resolve().parents[1] / "examples" / "tanks_compiled.py")
WIDE = f"""
from collections import namedtuple
from typing import NamedTuple
from sims import FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame, uniform

State = NamedTuple("State", [("x", float), ("t", int)])
Seen = namedtuple("Seen", [f"x{{i}}" for i in range(1024)])
Buttons = NamedTuple("Buttons", [("push", bool)])

def start(rules, seed):
    return State(uniform(seed, 0, -1, 1), 0)

def observe(rules, state, seat):
    x = -state.x if seat else state.x
    return Seen({", ".join(f"x * {1 + i / 1024}" for i in range(1024))})

def step(rules, state, first, second):
    return State(state.x + 0.1 * (first.push - second.push), state.t + 1)

def outcome(rules, state):
    return PLAYING if state.t < 20 else FIRST_WINS if state.x > 0 else SECOND_WINS

GAME = RealTimeGame(
    float32=True,
    name="wide", state=State, observation=Seen, buttons=Buttons,
    start=start, observe=observe, step=step, outcome=outcome
)
"""
TRAIN = "train", "--generations", "1", "--out", "run"
COMMANDS = {
    "train push-off": TRAIN,
    "train push-off with ppo": (*TRAIN, "--method", "ppo"),
    "train a game with 1,024 observations": (*TRAIN, "--game", "wide.py"),
    "check tanks_compiled.py": ("check", TANKS),
}

for title, words in COMMANDS.items():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wide.py").write_text(WIDE, encoding="utf-8")
        began, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": folder}
        command = [sys.executable, "-m", "evo", *words, "--json"]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        print(f"{title}: {time.perf_counter() - began:.1f} s", flush=True)
print(f"tanks_compiled.py: {json.loads(done.stdout)['steps_per_second'] / 1e6:.2f} million steps/s on one core")
