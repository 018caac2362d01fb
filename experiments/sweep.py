"""Compare settings: train each variant on several seeds, then let all the champions play each other.

    python experiments/sweep.py --method league "" "league.exploiter_share=0" "network.hidden=[32]"

A variant is settings with spaces between them. It is judged by the other champions and by simple_bots.py, so the
built-in bots stay unseen for the figures that get reported. Runs that are already in --out are reused.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from simple_bots import SIMPLE_BOTS

import evo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("variants", nargs="+")
    parser.add_argument("--method", default="league")
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--steps", type=float, default=1.5e9)
    parser.add_argument("--matches", type=int, default=200)
    parser.add_argument("--out", type=Path, default=Path("runs/sweep"))
    arguments = parser.parse_args()

    runs = [trained(arguments, variant, seed) for variant in arguments.variants for seed in arguments.seeds]
    print("| variant | against the other champions, by seed | against the worst simple bot, by seed |\n|---|---|---|")
    for variant in arguments.variants:
        own = [run for run in runs if run.path.parent == folder_of(arguments, variant)]
        peers = [np.mean(scores(run, [other for other in runs if other is not run], arguments.matches)) for run in own]
        bots = [min(scores(run, SIMPLE_BOTS, arguments.matches)) for run in own]
        print(f"| {variant or 'defaults'} | {listed(peers)} | {listed(bots)} |")


def folder_of(arguments: argparse.Namespace, variant: str) -> Path:
    return arguments.out / arguments.method / (re.sub(r"[^\w.=]+", "-", variant) or "defaults")


def trained(arguments: argparse.Namespace, variant: str, seed: int):
    out = folder_of(arguments, variant) / f"seed-{seed}"
    if out.exists():
        return evo.resume(out, steps=arguments.steps)
    settings = dict(item.split("=", 1) for item in variant.split())
    return evo.train(method=arguments.method, seed=seed, steps=arguments.steps, settings=settings, out=out)


def scores(run, opponents, matches: int) -> list[float]:
    return [result.score for result in evo.evaluate(run, list(opponents), matches=matches)]


def listed(values: list[float]) -> str:
    return " ".join(f"{value:.2f}" for value in values)


if __name__ == "__main__":
    main()
