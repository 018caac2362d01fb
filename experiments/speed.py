"""How well whole commands keep the arena's speed: python experiments/speed.py (four minutes, on a quiet machine).

Speeds on shared machines drift, so ratios are between measurements taken in turn, and short ones are the median of
--repeats. The comparison with other libraries is in experiments/peers.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from quick import parsed

import evo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1, help="of the shortest measurement")
    options = parsed(parser, repeats=1, seconds=0.02)
    repeats, unit = options.repeats, options.seconds
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in range(10_000))
        evo.train(generations=1, out=next(folders))

        def bench(workers: int | None = None) -> float:
            return evo.bench(seconds=unit, workers=workers).steps_per_second

        def show(what: str, measure, sign: str) -> None:
            print(f"| {what} | {statistics.median(measure() for _ in range(repeats)):.2f}{sign} |", flush=True)

        print("| what | measured |\n|---|---|")
        show("`bench --workers 1`", lambda: bench(1) / 1e6, " million steps/s")
        show("two workers against one: `bench`", lambda: bench(2) / bench(1), "x")
        for name in ("ppo", "league"):
            show(f"and `{name}`", lambda m=name: pace(m, 2, unit, folders) / pace(m, 1, unit, folders), "x")
        for method in ("hillclimb", "league"):
            print(
                f"| a minute of `{method}` against `bench`, all cores | {training(method, unit, next(folders)):.2f}x |"
            )
        show("`--help`", lambda: command("--help"), " s")


def pace(method: str, workers: int, unit: float, folders) -> float:
    """Steps a second, from the end of the first generation."""
    run = evo.train(method=method, generations=1, workers=workers, out=next(folders))
    rows = evo.resume(run, minutes=0.07 * unit, workers=workers).metrics()
    return (rows[-1]["steps"] - rows[0]["steps"]) / (rows[-1]["seconds"] - rows[0]["seconds"])


def training(method: str, unit: float, out: Path) -> float:
    """The run is broken up by benchmarks, so that both see the same drift. Starting and saving count against it."""
    speeds, seconds = [], 0.0
    for part in range(4):
        began = time.perf_counter()
        run = evo.resume(out, minutes=unit / 4) if part else evo.train(method=method, minutes=unit / 4, out=out)
        seconds += time.perf_counter() - began
        speeds.append(evo.bench(seconds=1.5 * unit).steps_per_second)
    return run.steps / seconds / statistics.mean(speeds)


def command(*arguments: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "evo", *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
