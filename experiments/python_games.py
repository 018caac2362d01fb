"""How much of a plain-Python game's own speed is left while ppo trains on it.

    python experiments/python_games.py --workers 1
    python experiments/python_games.py --workers 2

The bare game is a loop that calls `step`, `observe` for both seats and `outcome`, with random controls that were
drawn beforehand. Training counts all its steps and all its time, the gauntlet's and the saves' too, after the first
seconds, in which it compiles and starts its workers. With one worker the clock is CPU time.
"""

import argparse
import logging
import random
import tempfile
import time
from pathlib import Path

import evo
from sims import PLAYING, RealTimeGame, load_game

EXAMPLES = Path(__file__).parents[1] / "examples"
UNTIMED_SECONDS = 8


def bare_speed(game: RealTimeGame, seconds: float) -> float:
    rng, rules = random.Random(0), game.rules

    def drawn(controls):
        numbers = [rng.randrange(len(each.members)) if each.members else rng.uniform(-1, 1) for each in controls.fields]
        return controls.build([n + 0.5 * (each.kind.name == "BUTTON") for n, each in zip(numbers, controls.fields)])  # noqa: B905

    moves = [tuple(map(drawn, game.controls)) for _ in range(5000)]
    state, steps, began = game.start(rules, 0), 0, time.process_time()
    while time.process_time() - began < seconds:
        for first, second in moves:
            state = game.step(rules, state, first, second)
            game.observe(rules, state, 0), game.observe(rules, state, 1)
            if game.outcome(rules, state) != PLAYING:
                state = game.start(rules, rng.randrange(2**31))
        steps += len(moves)
    return steps / (time.process_time() - began)


class _Enough(Exception):
    pass


def training_speed(game: RealTimeGame, seconds: float, workers: int) -> float:
    clock, marks = time.process_time if workers == 1 else time.perf_counter, []

    def mark(report) -> None:
        marks.append((clock(), report.steps))
        if marks[-1][0] - marks[0][0] > UNTIMED_SECONDS + seconds:
            raise _Enough

    with tempfile.TemporaryDirectory() as folder:
        try:
            evo.train(game=game, seed=1, minutes=60, workers=workers, out=Path(folder, "run"), callback=mark)
        except _Enough:
            first = next(each for each in marks if each[0] - marks[0][0] >= UNTIMED_SECONDS)
    return (marks[-1][1] - first[1]) / (marks[-1][0] - first[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="*", default=["tanks", "hockey", "footsies"])
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    logging.getLogger("evoduel").setLevel(logging.ERROR)
    print("| game | bare steps/s | training, for each core | share |\n|---|--:|--:|--:|")
    for name in options.games:
        game = load_game(EXAMPLES / f"{name}.py")
        bare, trained = bare_speed(game, 2), training_speed(game, options.seconds, options.workers) / options.workers
        print(f"| {name} | {bare:,.0f} | {trained:,.0f} | {trained / bare:.2f} |", flush=True)


if __name__ == "__main__":
    main()
