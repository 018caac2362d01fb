"""NEAT's default settings on push-off: 8 billion steps a seed, then 2,000 matches against each of two unseen bots.

    python experiments/neat_learning.py [--seeds 1 2 3 4 5] [--out runs/neat] [--workers N]

Runs that are already in the folder go on from where they stopped.
"""

import argparse
import statistics
from pathlib import Path

from quick import parsed

import evo

BOTS = ["center", "tactician"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--out", type=Path, default=Path("runs", "neat"))
    parser.add_argument("--workers", type=int)
    parser.add_argument("--steps", type=float, default=8e9)
    parser.add_argument("--matches", type=int, default=2000)
    arguments = parsed(parser, seeds=[1], steps=1, matches=2, workers=1)
    scores = []
    for seed in arguments.seeds:
        folder, shared = arguments.out / f"seed-{seed}", {"steps": arguments.steps, "workers": arguments.workers}
        run = (
            evo.resume(folder, **shared)
            if folder.exists()
            else evo.train(method="neat", seed=seed, out=folder, **shared)
        )
        scores.append(
            [result.score for result in evo.evaluate(run, BOTS, matches=arguments.matches, workers=arguments.workers)]
        )
        topology = run.version().player.topology
        print(
            f"seed {seed}: {run.generation} generations, {run.versions} versions, {len(topology.nodes)} nodes, "
            f"{topology.connections} connections; {described(scores[-1])}; digest {run.digest[:12]}",
            flush=True,
        )
    print("median:", described(map(statistics.median, zip(*scores, strict=True))))


def described(scores):
    return ", ".join(f"{bot} {score:.3f}" for bot, score in zip(BOTS, scores, strict=True))


if __name__ == "__main__":
    main()
