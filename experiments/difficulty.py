"""Measure `:difficulty=` on fresh starts: the score, and the changes of controls a second.

python experiments/difficulty.py master
python experiments/difficulty.py runs/hockey --game examples/hockey.py --matches 600
"""

import argparse
import time
from itertools import pairwise

import evo

TARGETS = (0.1, 0.25, 0.4)


def changes_a_second(player, opponent, seed: int, matches: int) -> float:
    changes = steps = 0
    for match in range(matches):
        duel = evo.duel(player, opponent, seed=seed, match=match)
        controls = [moment.buttons[match % 2] for moment in duel.trace()]
        changes, steps = changes + sum(before != after for before, after in pairwise(controls)), steps + len(controls)
    return changes / steps * duel.game.steps_per_second


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("player")
    parser.add_argument("--game")
    parser.add_argument("--matches", type=int, default=4000, help="for the score")
    parser.add_argument("--traced", type=int, default=40, help="matches in which the changes are counted")
    parser.add_argument("--seed", type=int, default=2024)
    arguments = parser.parse_args()
    full, counted = evo.load(arguments.player, game=arguments.game), (arguments.seed, arguments.traced)
    print(f"full strength: {changes_a_second(full, full, *counted):.1f} changes a second", flush=True)
    for target in TARGETS:
        began = time.perf_counter()
        easy = evo.load(f"{arguments.player}:difficulty={target}", game=arguments.game)
        seconds = time.perf_counter() - began
        (result,) = evo.evaluate(easy, full, matches=arguments.matches, seed=arguments.seed)
        print(
            "difficulty {}: scores {:.3f} ({:.3f} to {:.3f}),".format(target, result.score, *result.interval),
            f"{changes_a_second(easy, full, *counted):.1f} changes a second; found in {seconds:.1f} s",
            flush=True,
        )
