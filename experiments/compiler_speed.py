"""The game alone, on one core: steps a second in CPython, as machine code, and in PyPy if `pypy3` is installed.

    python experiments/compiler_speed.py [GAME ...]

A step is `step`, `outcome`, and `observe` for both seats, with random controls that change every 4 steps. Machine code
also turns each observation into checked numbers, and logs the controls. Times are CPU time, the best of three runs.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from quick import parsed

EXAMPLES = Path(__file__).parents[1] / "examples"
GAMES = ("tanks", "hockey", "footsies", "shooter")
RUNS, ROWS = 3, 1024

# It runs in either interpreter. PyPy has no NumPy or pygame here, so the game gets a stand-in for `sims`.
INTERPRETED = """
import json, random, runpy, sys, time, types
path, controls, seconds, runs = json.load(sys.stdin)
if sys.implementation.name == "pypy":
    sims = sys.modules["sims"] = types.ModuleType("sims")
    sims.PLAYING, sims.FIRST_WINS, sims.SECOND_WINS, sims.DRAW = range(4)
    sims.RealTimeGame = lambda rules=None, **members: types.SimpleNamespace(rules=rules, **members)
module = runpy.run_path(path)
game = module["GAME"]
def built(kind, numbers):
    if not hasattr(kind, "__annotations__") or hasattr(kind, "__members__"):
        return list(kind)[int(numbers[0])]
    hints = kind.__annotations__.values()
    return kind(*(n if h is float else n > 0.5 if h is bool else list(h)[int(n)] for h, n in zip(hints, numbers)))
kinds = game.buttons if isinstance(game.buttons, tuple) else (game.buttons,) * 2
moves = [[built(kind, numbers) for kind, numbers in zip(kinds, row)] for row in controls]
rules, start, step, observe, outcome = game.rules, game.start, game.step, game.observe, game.outcome
best, seed, seen = 0, 0, [None, None]
for _ in range(runs):
    steps, began = 0, time.process_time()
    while time.process_time() - began < seconds:
        seed += 1
        state = start(rules, seed)
        while not outcome(rules, state):
            first, second = moves[steps // 4 % len(moves)]
            state = step(rules, state, first, second)
            seen[0], seen[1] = observe(rules, state, 0), observe(rules, state, 1)
            steps += 1
    best = max(best, steps / (time.process_time() - began))
print(best)
"""


def random_controls(game, count):
    """Return an array for each seat, of shape (count, controls)."""
    rng = np.random.default_rng(0)

    def column(control):
        if control.kind.name == "AXIS":
            return rng.uniform(-1, 1, count)
        return rng.integers(len(control.members) or 2, size=count)

    return [np.stack([column(each) for each in seat.fields], axis=1).astype(np.float32) for seat in game.controls]


def interpreted(python, path, game, seconds, runs):
    controls = list(zip(*(seat.tolist() for seat in random_controls(game, ROWS)), strict=True))
    given = json.dumps([str(path), controls, seconds, runs])
    done = subprocess.run([python, "-c", INTERPRETED], input=given, capture_output=True, text=True, check=False)
    return float(done.stdout.split()[-1]) if done.returncode == 0 else None


def compiled(game, seconds):
    from evo.engine.backends.choice import backend_of
    from evo.engine.layout import CONTROLS, SEED
    from evo.jit.compiling import aligned_rows
    from evo.jit.lanes import LANES

    began = time.process_time()
    backend = backend_of(game)
    ready, rows, seed = time.process_time() - began, aligned_rows(backend.layout.rows), 0
    assert backend.name == "compiled"
    group, side = rows.ctypes.data, backend.layout.side
    first, second = (
        seat.reshape(ROWS, LANES, -1).swapaxes(1, 2).copy() for seat in random_controls(game, ROWS * LANES)
    )
    sides = rows[CONTROLS:][: first.shape[1]], rows[side + CONTROLS :][: second.shape[1]]
    best, over = 0.0, 2**LANES - 1
    for _ in range(RUNS):
        rounds, began = 0, time.process_time()
        while time.process_time() - began < seconds:
            for _ in range(200):
                while over:
                    lane, over, seed = (over & -over).bit_length() - 1, over & (over - 1), seed + 1
                    rows.view(np.int32)[SEED, lane] = seed
                    backend.begin(group, backend.rules, lane)
                if rounds % 4 == 0:
                    sides[0][:], sides[1][:] = first[rounds // 4 % ROWS], second[rounds // 4 % ROWS]
                over, rounds = backend.advance(group, backend.rules, 0), rounds + 1
                assert over >= 0
        best = max(best, LANES * rounds / (time.process_time() - began))
    return best, ready


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--seconds", type=float, default=0.4, help="of each run")
    options = parsed(parser, games=["hockey"], seconds=0.01)
    if not options.quick:
        os.environ.setdefault("NUMBA_CACHE_DIR", tempfile.mkdtemp())  # so that the compile is a cold one
    from sims.catalog import load_game

    print("| game | CPython | PyPy | compiled | times CPython | seconds to compile and check |\n" + "|---" * 6 + "|")
    for name in options.games:
        game = load_game(path := Path(name) if name.endswith(".py") else EXAMPLES / f"{name}.py")
        plain = interpreted(sys.executable, path, game, options.seconds, RUNS)
        pypy = (program := shutil.which("pypy3")) and interpreted(program, path, game, options.seconds, 2 * RUNS)
        speed, ready = compiled(game, options.seconds)
        cells = f"{plain:,.0f}", f"{pypy:,.0f}" if pypy else "", f"{speed:,.0f}", f"{speed / plain:.0f}", f"{ready:.1f}"
        print(f"| {path.stem} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
