"""The yardstick for learning: train a suite of games on several seeds, and print learning curves and a table.

    python experiments/suite.py                                   # every game, seeds 2 to 4
    python experiments/suite.py tanks hockey --steps 5e6 2e7 --set ppo.shaping=0
    python experiments/suite.py held-out --method league

Each run is measured after each number of `--steps`, against `idle`, `random` and the game's own bots, which it never
met. Runs and scores are kept under `--cache`, by the game, the settings and the training code, so a second call only
does what is new, and a larger budget goes on from a smaller one. Tune on other seeds than 2 to 4, and never on the
held-out games. `bluffing.py` has the exact measure for poker.
"""

import argparse
import hashlib
import json
import logging
import statistics
import sys
from pathlib import Path

from quick import parsed

import evo

ROOT = Path(__file__).resolve().parents[1]
TUNING = ["tanks", "hockey", "footsies", "shooter", "snakes", "bomber", "poker", "pushoff", "volley"]
HELD_OUT = ["brawler", "heist", "siege", "spacewar"]
GROUPS = {"tuning": TUNING, "held-out": HELD_OUT}
_SMALL = ["ppo.matches=16", "ppo.decisions=4", "ppo.updates=1", "ppo.pairs=1", "gauntlet.baselines=false"]
BAR = 20  # characters for a score of 1

Scores = dict[str, float]  # by opponent


def source_of(name: str) -> Path | str:
    return path if (path := ROOT / "examples" / f"{name}.py").exists() else name


def folder_for(name: str, seed: int, options: argparse.Namespace) -> Path:
    game, files = source_of(name), sorted((ROOT / "evo" / "training").rglob("*.py"))
    files += [game] if isinstance(game, Path) else sorted((ROOT / "sims" / "games" / name).glob("*.py"))
    key = hashlib.sha256(repr(sorted(options.set)).encode() + b"".join(file.read_bytes() for file in files))
    return Path(options.cache, f"{name}-{options.method}-{seed}-{key.hexdigest()[:10]}")


def measured(name: str, seed: int, steps: int, options: argparse.Namespace) -> Scores:
    """Return the scores of the champion that a run had after this many steps."""
    folder, game = folder_for(name, seed, options), source_of(name)
    if (kept := folder / f"{steps}-{options.matches}.json").exists():
        return dict(json.loads(kept.read_text()))
    path, common = folder / "run", {"game": game, "steps": steps, "workers": options.workers}
    if path.exists():
        run = evo.resume(path, **common)
    else:
        settings = dict(item.split("=", 1) for item in options.set)
        run = evo.train(method=options.method, seed=seed, out=path, settings=settings, **common)
    versions = next(row["versions"] for row in run.metrics() if row["steps"] >= steps)
    results = evo.evaluate(f"{path}@{versions - 1}", game=game, matches=options.matches, workers=options.workers)
    scores = {result.opponent: result.score for result in results}
    kept.write_text(json.dumps(scores))
    print(f"{name}, seed {seed}, {steps:,} steps, {run.seconds:.0f} s: {scores}", file=sys.stderr, flush=True)
    return scores


def summary(by_seed: list[Scores], opponent: str) -> str:
    scores = [each[opponent] for each in by_seed]
    return f"{statistics.median(scores):.2f} ({min(scores):.2f} to {max(scores):.2f})"


def print_curves(name: str, by_steps: dict[int, list[Scores]]) -> None:
    for opponent in next(iter(by_steps.values()))[0]:
        print(f"{name} against {opponent}")
        for steps, by_seed in by_steps.items():
            bar = "#" * round(BAR * statistics.median(each[opponent] for each in by_seed))
            print(f"  {steps:>13,} |{bar:<{BAR}}| {summary(by_seed, opponent)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="*", metavar="GAME", help=f"of {', '.join([*GROUPS, *TUNING, *HELD_OUT])}")
    parser.add_argument("--seeds", type=int, nargs="+", default=[2, 3, 4])
    parser.add_argument("--steps", type=float, nargs="+", default=[5e6, 5e7])
    parser.add_argument("--method", default="ppo")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--matches", type=int, default=400, help="against each opponent")
    parser.add_argument("--cache", default="runs/suite")
    parser.add_argument("--workers", type=int)
    options = parsed(parser, games=["footsies"], seeds=[1], steps=[1e3, 2e3], matches=2, workers=1, set=_SMALL)
    names = [name for given in options.games or GROUPS for name in GROUPS.get(given, [given])]
    if unknown := set(names) - {*TUNING, *HELD_OUT}:
        parser.error(f"the suite has no {', '.join(sorted(unknown))}")
    logging.getLogger("evoduel").setLevel(logging.ERROR)
    budgets, table = sorted(map(int, options.steps)), {}
    for name in names:
        by_steps = {steps: [measured(name, seed, steps, options) for seed in options.seeds] for steps in budgets}
        print_curves(name, by_steps)
        table[name] = by_steps[budgets[-1]]
    for title, group in GROUPS.items():
        print(f"\n{title}: the median and the range over the seeds, after {budgets[-1]:,} steps")
        for name in (name for name in group if name in table):
            print(f"  {name:<9}", ", ".join(f"{bot} {summary(table[name], bot)}" for bot in table[name][0]))


if __name__ == "__main__":
    main()
