"""The original story: `classic`, `hillclimb` and `league` on the same seeds, against bots that none of them met.

    python experiments/story.py --plot story.png

`hillclimb` and `league` get --steps each. `classic` gets the time that `hillclimb` took on that seed. Each run uses
one worker, and time is that process's CPU time, so several seeds can train side by side (give each its own --seeds).
Finished runs in --out are reused.
"""

import argparse
import json
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from quick import parsed

import evo

METHODS = {"hillclimb": "tab:blue", "league": "tab:green", "classic": "tab:red"}
BOTS = ["center", "tactician"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[6, 7, 8, 9, 10])
    parser.add_argument("--steps", type=float, default=8e9)
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--out", type=Path, default=Path("runs/story"))
    parser.add_argument("--plot", type=Path)
    arguments = parsed(parser, seeds=[6], steps=1, matches=2, plot=Path("story.png"))

    curves = {
        (method, seed): curve(arguments, method, seed) for method in arguments.methods for seed in arguments.seeds
    }
    print(
        "| method | `center` | `tactician` | largest fall in the second half | versions | CPU seconds |\n"
        + "|---" * 6
        + "|"
    )
    for method in arguments.methods:
        own = [curves[method, seed] for seed in arguments.seeds]
        columns = [[f"{c['scores'][-1][bot]:.2f}" for c in own] for bot in range(len(BOTS))]
        columns += [[f"{largest_fall(c):.2f}" for c in own], [str(len(c["scores"])) for c in own]]
        columns += [[f"{c['total']:.0f}" for c in own]]
        print(f"| `{method}` | " + " | ".join(" ".join(column) for column in columns) + " |")
    if arguments.plot:
        plot(curves, arguments.plot)


def curve(arguments: argparse.Namespace, method: str, seed: int) -> dict:
    """Train one run. Returns each version's time of promotion, its share of the steps, and its scores."""
    out = arguments.out / f"{method}-{seed}"
    kept = out.with_suffix(".json")
    if kept.exists():
        return json.loads(kept.read_text())
    limit = curve(arguments, "hillclimb", seed)["total"] if method == "classic" else float("inf")
    promotions, began = [(0.0, 0)], time.process_time()

    def watch(generation) -> bool:
        if generation.promoted:
            promotions.append((time.process_time() - began, generation.steps))
        return time.process_time() - began >= limit

    steps = 1e18 if method == "classic" else arguments.steps
    run = evo.train(method=method, seed=seed, steps=steps, out=out, workers=1, callback=watch)
    total = time.process_time() - began
    versions = (evo.evaluate(f"{out}@{n}", BOTS, matches=arguments.matches, workers=1) for n in range(run.versions))
    measured = {
        "seconds": [seconds for seconds, _ in promotions],
        "shares": [steps / run.steps for _, steps in promotions],
        "scores": [[result.score for result in results] for results in versions],
        "total": total,
    }
    kept.write_text(json.dumps(measured))
    return measured


def largest_fall(curve: dict) -> float:
    """How far a version falls below an earlier one, against either bot, from the champion at half time on."""
    late = np.array(curve["scores"])[np.searchsorted(curve["shares"], 0.5, side="right") - 1 :]
    return float((np.maximum.accumulate(late) - late).max())


def plot(curves: dict, path: Path) -> None:
    figure, axes = plt.subplots(1, len(BOTS), figsize=(10, 3.6), sharey=True, layout="constrained")
    same_time = min(curve["total"] for curve in curves.values())
    for bot, axis in enumerate(axes):
        lines = {}
        for (method, _), c in curves.items():
            scores = [row[bot] for row in c["scores"]]
            x, y = [*c["seconds"], c["total"]], [*scores, scores[-1]]
            (lines[method],) = axis.step(x, y, where="post", color=METHODS[method], alpha=0.65, linewidth=1)
        axis.set(title=f"against {BOTS[bot]}", xlabel="seconds on one core", xlim=(0, same_time), ylim=(-0.02, 1.02))
    axes[0].set_ylabel("the champion's score")
    figure.legend(lines.values(), lines, loc="outside right center", frameon=False, title="a line per seed")
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main()
