"""Train by self-play on a board, seed by seed, and measure each champion against an answer that it never met.

python experiments/board_learning.py tictactoe 1 2 3 4 5
python experiments/board_learning.py connect4 2 3 4 [KEY=VALUE ...]
"""

import sys
import tempfile
import time
from pathlib import Path

import evo
from evo.evaluation.solved import best_move_share, worst_score
from sims.catalog import load_game


def against_every_line(run):
    player, game = run.version().player, load_game("tictactoe")
    first, second = ("loses" if worst_score(player, game, seat) == 0 else "never loses" for seat in (0, 1))
    return f"{first} as first, {second} as second; best moves {best_move_share(player, game).share:.3f}"


def against_the_built_in_evaluation(run):
    (result,) = evo.evaluate(f"alphabeta:depth=4,eval={run.path}", "alphabeta:depth=4", matches=2000, workers=1)
    return "{:.3f} ({:.3f} to {:.3f}) at depth 4".format(result.score, *result.interval)


TASKS = {
    "tictactoe": ("tictactoe.toml", against_every_line),
    "connect4": ("connect4_evaluation.toml", against_the_built_in_evaluation),
}


def main(task="tictactoe", *arguments):
    config, measure = TASKS[task]
    settings = dict(argument.split("=") for argument in arguments if "=" in argument)
    for seed in [int(argument) for argument in arguments if "=" not in argument] or [1, 2, 3]:
        with tempfile.TemporaryDirectory() as folder:
            began = time.process_time()
            run = evo.train(
                Path(__file__).with_name(config), seed=seed, settings=settings, out=f"{folder}/r", workers=1
            )
            print(f"seed {seed}, {time.process_time() - began:.0f} CPU s: {measure(run)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
