"""Train with default settings on several seeds, and score each champion against opponents that it never met.

    python experiments/strength.py --methods ppo --steps 5e8 --seeds 1 2 3 4 5 --against champion tactician
    python experiments/strength.py --methods hillclimb league neat ppo --seconds 30
    python experiments/strength.py --game examples/hockey.py --seconds 120

Each run has one worker. Seconds are CPU time from the end of the first generation, which compiles.
"""

import argparse
import itertools
import logging
import time
from pathlib import Path

from quick import parsed

import evo


def train(options: argparse.Namespace, method: str | None, seed: int):
    """Return the run, and its seconds."""
    clock = []

    def out_of_time(_) -> bool:
        clock.append(time.process_time())
        return clock[-1] - clock[0] >= options.seconds

    run = evo.train(
        options.config, game=options.game, method=method, seed=seed, steps=options.steps, workers=1,
        settings=dict(item.split("=", 1) for item in options.set), callback=out_of_time,
        out=options.out and options.out / f"{method or 'default'}-{seed}",
    )  # fmt: skip
    return run, clock[-1] - clock[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("config", nargs="?")
    parser.add_argument("--game")
    parser.add_argument("--methods", nargs="+", default=[None])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--steps", type=float, default=1e15)
    parser.add_argument("--seconds", type=float, default=3600)
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--against", nargs="+")
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--out", type=Path)
    options = parsed(parser, methods=["league"], seeds=[1], steps=1e5, matches=2, against=["center"])
    logging.getLogger("evoduel").setLevel(logging.ERROR)
    for method, seed in itertools.product(options.methods, options.seeds):
        run, seconds = train(options, method, seed)
        results = evo.evaluate(run, options.against, game=options.game, matches=options.matches, workers=1)
        scores = (
            f"{one.opponent} {one.score:.2f} ({one.seat_scores[0]:.2f}, {one.seat_scores[1]:.2f})" for one in results
        )
        print(f"{run.method}, seed {seed}, {run.steps:.3g} steps, {seconds:.0f} s:", *scores, sep="  ", flush=True)


if __name__ == "__main__":
    main()
